/* The steps that a span is made of. The hot path and the slow path both use these, so they cannot disagree.
 * Every store_fence() here pairs with a load_fence() in lib/format/tally.c or lib/format/threads.c. */
#ifndef LAPSE_RECORD_STEPS_H
#define LAPSE_RECORD_STEPS_H

#include "os/counter.h"
#include "record/thread.h"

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

ALWAYS_INLINE lapse_scope step_make_token(const struct thread *thread, uint32_t site_id)
{
    return (own(thread->record->position) << SITE_ID_BITS) + thread->token_salt + site_id;
}

/* Opens `frame`, which is the one above the top. */
ALWAYS_INLINE void step_open(struct thread *thread, struct frame *frame, struct node *node, lapse_scope token,
                             uint64_t begin_ticks)
{
    struct open_span *open = frame->open;

    frame->node = node;
    frame->token = token;
    thread->top = frame;
    poke(open->node, node->ref);
    poke(open->begin_ticks, begin_ticks);
    poke(open->child_ticks, 0);
    store_fence();
    owner_add(thread->record->position, 1);
}

/* A run that sampling skips is counted as it begins, which leaves nothing for its end to do. */
ALWAYS_INLINE void step_count(struct thread *thread, struct node *node, lapse_scope token)
{
    thread->counted = node;
    thread->counted_token = token;
    node->countdown--;
    owner_add(node->record->untimed, 1);
}

ALWAYS_INLINE struct finished_span *step_latest(struct thread_record *record, uint64_t position)
{
    /* The entry's offset in one shift and one mask, which compilers do not find from its index. */
    size_t offset =
        position / ((1U << DEPTH_BITS) / sizeof *record->ring) & (sizeof record->ring - sizeof *record->ring);

    return (void *)((char *)record->ring + offset);
}

/* Logs a finished span, and takes `frames` off the stack in the same store. */
ALWAYS_INLINE void step_log(struct thread *thread, struct node *node, uint64_t end_ticks, uint64_t ticks,
                            uint64_t self_ticks, unsigned frames)
{
    thread->unfolded = node;
    thread->unfolded_ticks = ticks;
    thread->unfolded_self_ticks = self_ticks;

    struct thread_record *record = thread->record;
    struct finished_span *entry = step_latest(record, own(record->position) + (1U << DEPTH_BITS) - frames);

    poke(entry->end_ticks, end_ticks);
    poke(entry->self_ticks, self_ticks);
    poke(entry->ticks, ticks);
    poke(entry->node, node->ref);
    store_fence();
    owner_add(record->position, (1U << DEPTH_BITS) - frames);
}

/* Ends `top`, the top frame. */
ALWAYS_INLINE void step_finish(struct thread *thread, struct frame *top, uint64_t end_ticks, uint64_t ticks,
                               uint64_t self_ticks)
{
    struct open_span *parent = top->open - 1;

    step_log(thread, top->node, end_ticks, ticks, self_ticks, 1);
    thread->top = top - 1;
    owner_add(parent->child_ticks, ticks);
}

/* step_finish() and then step_open() of the node's successor, less what the second would undo. */
ALWAYS_INLINE void step_replace(struct thread *thread, struct frame *top, uint64_t now_ticks, uint64_t ticks,
                                uint64_t self_ticks)
{
    struct open_span *open = top->open;
    struct node *node = top->node->successor;

    step_log(thread, top->node, now_ticks, ticks, self_ticks, 1);
    owner_add(open[-1].child_ticks, ticks);
    top->node = node;
    poke(open->node, node->ref);
    poke(open->begin_ticks, now_ticks);
    poke(open->child_ticks, 0);
    store_fence();
    owner_add(thread->record->position, 1);
}

/* Adds the latest finished span to its node. `bucket` is its place in the node's histogram. */
ALWAYS_INLINE void step_fold(const struct thread *thread, struct node_record *figures, _Atomic uint32_t *bucket,
                             uint64_t ticks)
{
    uint64_t odd = 2 * ticks + 1;

    if (unlikely(ticks < own(figures->min_ticks)))
        poke(figures->min_ticks, ticks);
    if (unlikely(ticks > own(figures->max_ticks))) {
        poke(figures->max_end_ticks, own(step_latest(thread->record, own(thread->record->position))->end_ticks));
        poke(figures->max_ticks, ticks);
    }
    store_fence();
    owner_add(figures->odd_total, odd);
    store_fence();
    poke(figures->position, own(thread->record->position));
    owner_add(figures->odd_self, 2 * thread->unfolded_self_ticks + 1);
    owner_add_wide(&figures->odd_squares, (uint128)odd * odd);
    owner_add(*bucket, 1);
    store_fence();
    owner_add(figures->timed, 1);
}

#endif
