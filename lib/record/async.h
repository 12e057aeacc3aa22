/* Spans that stand on no stack. They are timed on the system clock, which every thread and a GPU can share. */
#ifndef LAPSE_RECORD_ASYNC_H
#define LAPSE_RECORD_ASYNC_H

#include "record/thread.h"

lapse_async async_begin(struct lapse_site *site);
const struct lapse_path *async_context(const lapse_async *span);
void async_tag(lapse_async *span, uint64_t tag);
void async_end(lapse_async *span, uint64_t work);
void async_add(const struct lapse_path *parent, struct lapse_site *site, uint64_t begin_ns, uint64_t end_ns,
               uint64_t work);

struct async_span {
    uint64_t begin_ns, end_ns, work, tag;
};

/* Records one span on an entered thread. Returns its node, or NULL if it was dropped. */
struct node *async_record(struct thread *thread, const struct lapse_path *path, struct async_span span);

#endif
