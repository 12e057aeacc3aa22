/* Queueing kept spans for the drain. The thread must be entered. With no free page a span is left out, because the
 * program must never wait; the count of kept spans goes on, so a reader sees the gap. */
#ifndef LAPSE_RECORD_KEEP_H
#define LAPSE_RECORD_KEEP_H

#include "record/thread.h"
#include "segment/trace_page.h"

/* For an async node the two times are in nanoseconds. */
void keep_span(struct thread *thread, const struct node *node, uint64_t end_ticks, uint64_t ticks, uint64_t tag);

/* The path must be published. */
void keep_async(struct thread *thread, const struct lapse_path *path, uint64_t end_ns, uint64_t ns, uint64_t tag);

void keep_event(struct thread *thread, const struct lapse_site *site, enum series_type type, uint64_t at_ns,
                double value);

/* keep_span() for the span that the hot path has just logged. It leaves the thread. */
void keep_latest_and_leave(struct thread *thread, uint64_t end_ticks);

/* The usual case of keep_span(). Returns false, having changed nothing, if it is not that. */
ALWAYS_INLINE bool keep_quickly(struct thread *thread, const struct node *node, uint64_t end_ticks, uint64_t ticks)
{
    struct keeper *keeper = &thread->keeper;
    uint64_t since_ticks = end_ticks - keeper->last_ticks, used = keeper->used;

    if (unlikely((since_ticks | ticks) > ENTRY_FIELD_MASK || used >= keeper->room))
        return false;

    struct trace_record *record = keeper->record;

    poke(record->words[used], entry_word(node->path->id, since_ticks, ticks));
    store_fence(); /* with the load_fence() in lib/format/drain.c */
    poke(record->used, used + 1);
    owner_add(thread->record->kept, 1);
    keeper->used = used + 1;
    keeper->last_ticks = end_ticks;
    return true;
}

/* Has the next span pair the two clocks afresh. */
static inline void keep_resync(struct thread *thread)
{
    thread->keeper.room = 0;
}

#endif
