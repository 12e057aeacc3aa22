/* The members of a job as a binomial tree under member 0. A member's parent has its number without the lowest bit. */
#ifndef LAPSE_RUNTIME_JOB_TREE_H
#define LAPSE_RUNTIME_JOB_TREE_H

#include <lapse/job.h>

#include "os/compiler.h"

/* After an error, messages do nothing and what they should have brought stays as it was. */
struct tree {
    lapse_job job;
    uint32_t parent, children[32], child_count; /* the children with the smallest subtrees come first */
    int error;
};

void tree_open(struct tree *tree, const lapse_job *job);
void tree_send(struct tree *tree, uint32_t to, const void *bytes, size_t length);

/* Returns the length, which is 0 after an error. */
size_t tree_receive(struct tree *tree, uint32_t from, void *bytes, size_t capacity);

/* Gives every member the bytes of member 0. */
void tree_broadcast(struct tree *tree, void *bytes, size_t length);

static inline bool tree_is_root(const struct tree *tree)
{
    return tree->job.member == 0;
}

#endif
