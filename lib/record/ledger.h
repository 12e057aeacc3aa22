/* Figures that stand beside the tree of spans. The thread must be entered. */
#ifndef LAPSE_RECORD_LEDGER_H
#define LAPSE_RECORD_LEDGER_H

#include "record/thread.h"

/* This thread's sums for a path and a site, which may be NULL. Returns NULL without memory, and counts one dropped. */
struct ledger_record *ledger_find(struct thread *thread, const struct lapse_path *path, struct lapse_site *site);

static inline void ledger_raise_most(struct ledger_record *ledger, uint64_t value)
{
    if (value > own(ledger->fields[LEDGER_MOST]))
        poke(ledger->fields[LEDGER_MOST], value);
}

/* Adds a duration that is no span to the histogram at `path`. */
void measure_add(struct thread *thread, const struct lapse_path *path, uint64_t end_ns, uint64_t ns, uint64_t work);

#endif
