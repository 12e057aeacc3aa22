/* Puts timers in lapse's profile twice over: as spans for the report, and as kept bytes for the export.
 * The caller holds the lock. */
#ifndef LAPSE_WB_PROFILE_H
#define LAPSE_WB_PROFILE_H

#include "open.h"
#include "places.h"

/* The record's message must have a NUL after it. */
void profile_start(struct open_timer *timer, struct place *place, uint64_t list_start_ns);

/* For a timer whose span has been ended. */
void profile_stop(const struct open_timer *timer, struct place *place);

/* Takes the calling thread's later spans out from under the timers that are no longer parents. */
void profile_leave_finished(void);

/* In a forked child: the timers that are open are in the parent's profile. */
void profile_forget_parent(void);

#endif
