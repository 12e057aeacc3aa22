/* Figures that stand beside the tree of spans. The thread must be entered. */
#ifndef LAPSE_RECORD_LEDGER_H
#define LAPSE_RECORD_LEDGER_H

#include "record/thread.h"

struct ledger {
    struct link link;
    struct ledger_record *record;
    uint64_t reset_ns;
};

struct ledger_record *ledger_find_slowly(struct thread *thread, const struct lapse_path *path, struct lapse_site *site);

ALWAYS_INLINE struct link ledger_link(const struct lapse_path *path, const struct lapse_site *site)
{
    return (struct link){.owner = path, .key = site, .hash = ~salt_of(path->id) + (site ? site->id : 0)};
}

/* This thread's sums for a path and a site, which may be NULL. Returns NULL without memory, and counts one dropped. */
ALWAYS_INLINE struct ledger_record *ledger_find(struct thread *thread, const struct lapse_path *path,
                                                struct lapse_site *site)
{
    struct link link = ledger_link(path, site);
    const struct ledger *ledger = index_find(&thread->index, link.owner, link.key, link.hash);

    return likely(ledger && ledger->reset_ns == thread->reset_ns) ? ledger->record
                                                                  : ledger_find_slowly(thread, path, site);
}

ALWAYS_INLINE void ledger_raise_most(struct ledger_record *ledger, uint64_t value)
{
    if (unlikely(value > own(ledger->fields[LEDGER_MOST])))
        poke(ledger->fields[LEDGER_MOST], value);
}

/* Adds a duration that is no span to the histogram at `path`. */
void measure_add(struct thread *thread, const struct lapse_path *path, uint64_t end_ns, uint64_t ns, uint64_t work);

#endif
