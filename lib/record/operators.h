/* Adding the runs of an inference engine's operators to their ledgers.
 *
 * An operator is a site: its name is the role, its category the type, its file the shape and its unit the backend. */
#ifndef LAPSE_RECORD_OPERATORS_H
#define LAPSE_RECORD_OPERATORS_H

#include <lapse/llm.h>

#include "record/thread.h"

#define MOST_SHORTCUTS 16384U

/* The ledger of the run that came at each place in the last step. A step pushes these out of the cache before the next
 * one, and the thread's index would cost three more misses for each. Starts zeroed. */
struct shortcuts {
    const struct thread *thread;
    uint64_t generation, reset_ns;
    size_t count;
    struct shortcut {
        const lapse_llm_operator *node;
        struct ledger_record *ledger;
        uint64_t threads;
    } items[MOST_SHORTCUTS];
};

/* `place` is how many runs the step has had before these. The thread must be entered. */
void operators_add(struct thread *thread, struct shortcuts *shortcuts, const struct lapse_path *path, size_t place,
                   const lapse_llm_run *runs, size_t count);

#endif
