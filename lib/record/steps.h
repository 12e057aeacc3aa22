/* The steps that a span is made of. The hot path and the slow path both use these, so they cannot disagree.
 * Every store_fence() here pairs with a load_fence() in lib/format/tally.c or lib/format/threads.c. */
#ifndef LAPSE_RECORD_STEPS_H
#define LAPSE_RECORD_STEPS_H

#include "os/counter.h"
#include "record/thread.h"

/* A node's gear is reconsidered after this many runs. */
#define GEAR_WINDOW_RUNS 256U

ALWAYS_INLINE uint64_t step_read_counter(bool fast)
{
    if (unlikely(!fast))
        counter_fence();
    return counter_read();
}

static inline uint64_t step_read_clock(const struct thread *thread, bool fast)
{
    return thread->on_system_clock ? clock_now_ns() : step_read_counter(fast);
}

ALWAYS_INLINE struct node *step_find_child(const struct thread *thread, const struct node *parent,
                                           const struct lapse_site *site)
{
    return index_find(&thread->index, parent, site, parent->link.salt + site->id);
}

ALWAYS_INLINE lapse_scope step_make_token(const struct thread *thread, uint64_t position, uint32_t site_id)
{
    return ((position + thread->token_salt) << SITE_ID_BITS) + site_id;
}

ALWAYS_INLINE void step_move_to(struct thread *thread, struct thread_record *record, uint64_t position)
{
    thread->position = position;
    store_fence();
    poke(record->position, position);
}

/* Fills the frame above `position`, all but its begin time, and returns its place in the segment. */
ALWAYS_INLINE struct open_span *step_fill_frame(struct thread *thread, struct thread_record *record, uint64_t position,
                                                struct node *node, lapse_scope token)
{
    size_t depth = POSITION_DEPTH(position) + (size_t)1;
    struct open_span *open = &record->stack[depth];

    thread->stack[depth].node = node;
    thread->stack[depth].token = token;
    poke(open->node, node->ref);
    poke(open->child_ticks, 0);
    return open;
}

ALWAYS_INLINE struct finished_span *step_latest(struct thread_record *record, uint64_t position)
{
    return &record->ring[POSITION_FINISHED(position) % RING_ENTRIES];
}

/* Logs a span as the next to finish. It counts once the thread moves to the position that this returns. */
ALWAYS_INLINE uint64_t step_log(struct thread *thread, struct thread_record *record, uint64_t position,
                                struct node *node, uint64_t end_ticks, uint64_t ticks, uint64_t self_ticks)
{
    position += 1U << DEPTH_BITS;

    struct finished_span *entry = step_latest(record, position);

    poke(entry->node, node->ref);
    poke(entry->end_ticks, end_ticks);
    poke(entry->ticks, ticks);
    poke(entry->self_ticks, self_ticks);
    thread->unfolded = node;
    return position;
}

/* Ends the top frame and returns the new position. */
ALWAYS_INLINE uint64_t step_finish(struct thread *thread, struct thread_record *record, uint64_t position,
                                   struct node *node, uint64_t end_ticks, uint64_t ticks, uint64_t self_ticks)
{
    struct open_span *parent = &record->stack[POSITION_DEPTH(position)] - 1;

    position = step_log(thread, record, position, node, end_ticks, ticks, self_ticks) - 1;
    step_move_to(thread, record, position);
    owner_add(parent->child_ticks, ticks);
    return position;
}

/* Adds the latest finished span to its node. `bucket` is its place in the node's histogram. */
ALWAYS_INLINE void step_fold(struct thread_record *record, uint64_t position, struct node_record *figures,
                             _Atomic uint32_t *bucket, uint64_t ticks)
{
    struct node_sums *sums = &figures->sums, *before = &record->before_fold;
    uint64_t sequence = POSITION_FINISHED(position) * 2;
    uint64_t timed = peek(sums->timed), total = peek(sums->total_ticks), self = peek(sums->self_ticks);
    uint64_t squares_low = peek(sums->squares_low), squares_high = peek(sums->squares_high);

    poke(before->timed, timed);
    poke(before->total_ticks, total);
    poke(before->self_ticks, self);
    poke(before->squares_low, squares_low);
    poke(before->squares_high, squares_high);
    store_fence();
    poke(figures->sequence, sequence - 1);
    store_fence();
    poke(sums->timed, timed + 1);
    poke(sums->total_ticks, total + ticks);
    poke(sums->self_ticks, self + peek(step_latest(record, position)->self_ticks));

    uint128 squares = ((uint128)squares_high << 64 | squares_low) + (uint128)ticks * ticks;

    poke(sums->squares_low, (uint64_t)squares);
    poke(sums->squares_high, (uint64_t)(squares >> 64));
    if (unlikely(ticks < peek(figures->min_ticks)))
        poke(figures->min_ticks, ticks);
    if (unlikely(ticks > peek(figures->max_ticks)))
        poke(figures->max_ticks, ticks);
    owner_add(*bucket, 1);
    store_fence();
    poke(figures->sequence, sequence);
}

#endif
