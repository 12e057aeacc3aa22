/* The flight recorder. An incident is a miss or a trigger. It takes a slot in the process's table, and then each
 * thread copies its own ring to its own record for that slot: one at once, the others at their next call.
 * Where a function takes a thread, that must be entered. */
#ifndef LAPSE_RECORD_FLIGHT_H
#define LAPSE_RECORD_FLIGHT_H

#include "record/thread.h"

struct incident {
    uint32_t slot, serial;
    const struct node *node; /* NULL for a trigger */
    uint32_t reason_site;
    uint64_t end_ticks, ticks, tag;
    uint64_t cpu_ns, waits, preemptions, faults;
};

/* Takes the incidents so far as seen, since a new thread has nothing to add to them. */
void flight_start(struct thread *thread);

/* Gives the miss a slot if it is among the worst. */
bool flight_admit_miss(struct incident *incident);

void flight_record(struct thread *thread, const struct incident *incident);

/* Freezes the ring for the incidents of other threads. */
void flight_catch_up(struct thread *thread);

/* Remembers the span that was just logged, which was long enough to matter to a deadline above it. Many short spans
 * may push it out of the ring before that deadline is missed. */
void flight_note_long_span(struct thread *thread);

/* lapse_trigger(). */
void flight_trigger(const char *reason);

#endif
