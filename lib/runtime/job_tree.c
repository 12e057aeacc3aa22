#include "runtime/job_tree.h"

void tree_open(struct tree *tree, const lapse_job *job)
{
    *tree = (struct tree){.job = *job, .parent = job->member & (job->member - 1)};
    for (uint64_t bit = 1; !(job->member & bit) && job->member + bit < job->members; bit *= 2)
        tree->children[tree->child_count++] = (uint32_t)(job->member + bit);
}

void tree_send(struct tree *tree, uint32_t to, const void *bytes, size_t length)
{
    if (!tree->error)
        tree->error = tree->job.send(tree->job.context, to, bytes, length);
}

size_t tree_receive(struct tree *tree, uint32_t from, void *bytes, size_t capacity)
{
    size_t length = 0;

    if (!tree->error)
        tree->error = tree->job.receive(tree->job.context, from, bytes, capacity, &length);
    return tree->error ? 0 : LESSER(length, capacity);
}

void tree_broadcast(struct tree *tree, void *bytes, size_t length)
{
    if (!tree_is_root(tree))
        tree_receive(tree, tree->parent, bytes, length);
    for (uint32_t child = tree->child_count; child-- > 0;)
        tree_send(tree, tree->children[child], bytes, length);
}
