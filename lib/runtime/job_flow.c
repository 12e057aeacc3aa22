#include "runtime/job_flow.h"

#include <string.h>

#include "format/writer.h"
#include "profile/merge.h"
#include "runtime/helper.h"

/* The root writes when it has this much. */
#define SAVE_BYTES ((size_t)4 << 20)

/* A member sends its parent the chunks to pass on, and then its sum. Each is a row of messages and an empty one.
 * Last comes its error. */
struct flow {
    struct tree *tree;
    struct buffer passing, sums;
    int error;
};

/* Static, so that a member with no memory left can still take its children's messages. */
static char inbox[LAPSE_JOB_MESSAGE_BYTES];

static void fail(struct flow *flow, int error)
{
    flow->error = flow->error ? flow->error : error;
}

int job_flow_save(const char *chunks, size_t length)
{
    struct output output = own_output();
    struct buffer image = {0};

    image_begin(&image, output.run_id);
    buffer_append(&image, chunks, length);
    image_end(&image);

    int error = output_save(&output, &image);

    buffer_free(&image);
    return error;
}

static void send_up(struct flow *flow, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += sizeof inbox)
        tree_send(flow->tree, flow->tree->parent, bytes + at, LESSER(length - at, sizeof inbox));
}

/* A message may end inside a chunk. */
static size_t whole_chunks_length(const struct buffer *bytes)
{
    size_t length = 0;

    for (struct chunk_header header; bytes->length - length >= sizeof header; length += sizeof header + header.length) {
        memcpy(&header, bytes->bytes + length, sizeof header);
        if (header.length > bytes->length - length - sizeof header)
            break;
    }
    return length;
}

static void pass_on(struct flow *flow)
{
    struct buffer *passing = &flow->passing;
    size_t length = tree_is_root(flow->tree) ? whole_chunks_length(passing) : passing->length;

    fail(flow, passing->failed ? -ENOMEM : 0);
    if (flow->error || length == 0) {
        passing->length = flow->error ? 0 : passing->length;
        return;
    }
    if (tree_is_root(flow->tree))
        fail(flow, job_flow_save(passing->bytes, length));
    else
        send_up(flow, passing->bytes, length);
    passing->length -= length;
    memmove(passing->bytes, passing->bytes + length, passing->length);
}

static void take_child(struct flow *flow, uint32_t child)
{
    size_t enough = tree_is_root(flow->tree) ? SAVE_BYTES : sizeof inbox;
    int32_t error = 0;

    for (size_t length; (length = tree_receive(flow->tree, child, inbox, sizeof inbox)) > 0;) {
        buffer_append(&flow->passing, inbox, length);
        if (flow->passing.length >= enough)
            pass_on(flow);
    }
    for (size_t length; (length = tree_receive(flow->tree, child, inbox, sizeof inbox)) > 0;)
        buffer_append(&flow->sums, inbox, length);
    tree_receive(flow->tree, child, &error, sizeof error);
    fail(flow, error);
}

static void send_results(struct flow *flow, const struct buffer *sum)
{
    struct tree *tree = flow->tree;

    pass_on(flow);
    tree_send(tree, tree->parent, "", 0);
    send_up(flow, sum->bytes, flow->error ? 0 : sum->length);
    tree_send(tree, tree->parent, "", 0);
    tree_send(tree, tree->parent, &(int32_t){flow->error}, sizeof(int32_t));
}

int job_flow(struct tree *tree, struct buffer *sum, struct buffer *chunks, int error)
{
    struct flow flow = {.tree = tree, .passing = *chunks, .error = error};

    *chunks = (struct buffer){0};
    image_begin(&flow.sums, 0);
    buffer_append(&flow.sums, sum->bytes, sum->length);
    for (uint32_t child = 0; child < tree->child_count; child++)
        take_child(&flow, tree->children[child]);
    image_end(&flow.sums);
    fail(&flow, tree->error);
    if (tree->child_count > 0 && !flow.error) {
        sum->length = 0;
        fail(&flow, merge_reduce_image(&flow.sums, sum, &flow.passing));
    }
    if (tree_is_root(tree)) {
        buffer_append(&flow.passing, sum->bytes, sum->length);
        pass_on(&flow);
    } else {
        send_results(&flow, sum);
    }
    buffer_free(sum);
    buffer_free(&flow.sums);
    buffer_free(&flow.passing);
    return flow.error;
}
