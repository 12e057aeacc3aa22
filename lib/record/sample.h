/* The sampled gear: a leaf's runs are all counted, and one is timed at a random place in each block of them.
 * Its time stands for the rest of its block, which is unbiased whatever pattern the durations have. */
#ifndef LAPSE_RECORD_SAMPLE_H
#define LAPSE_RECORD_SAMPLE_H

#include "record/thread.h"

/* Below the least, samples would cost more than timing every run. Above the most, counting is nearly all the cost. */
#define LEAST_STRIDE 4U
#define MOST_STRIDE 512U

/* What a node needs once it may be sampled. */
struct sampler {
    struct node *node;
    uint32_t stride, next_stride; /* the runs in the block whose sample is due, and in those after it */
    uint32_t tail, earlier_tail;  /* the runs that follow the sample in that block, and in the one before */
    uint64_t earlier_ticks;       /* of the last sample */
    uint64_t charged_runs;        /* how many of the untimed runs the estimate has */
    uint64_t owed_ticks;          /* estimated, but not yet found in the parent's time */

    /* For lib/record/budget.c. */
    struct sampler *next;
    bool listed;
    uint32_t most_stride;
    uint64_t seen_timed, seen_untimed, seen_self_ticks, runs;
};

/* Whether it is a leaf that nothing needs every run of. */
bool sample_is_allowed(const struct node *node);

/* Returns the node's sampler, made on first use; NULL without memory. */
struct sampler *sample_prepare(struct thread *thread, struct node *node);

/* Starts sampling one run in `stride`, or changes to that. The node must have a sampler. */
void sample_start(struct thread *thread, struct node *node, uint32_t stride);

/* Times every run from here on. */
void sample_stop(struct thread *thread, struct node *node);

/* The same, for good. */
void sample_forbid(struct thread *thread, struct node *node);

/* Whether the run that is ending is its block's sample. */
static inline bool sample_is_due(const struct node *node)
{
    return node->sampled && node->countdown == 0;
}

/* Lets a sample that has just left the stack stand for its block, and chooses the next. */
void sample_take(struct thread *thread, struct node *node, uint64_t ticks, uint64_t now_ticks);

/* Drops what the node's earlier runs have left to do, as its figures start afresh. */
void sample_forget(struct node *node);

#endif
