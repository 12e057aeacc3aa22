/* A thread applying to itself what others have asked of the process: pausing, resetting, switching sites,
 * freezing its ring, and changing phase. */
#ifndef LAPSE_RECORD_STEERING_H
#define LAPSE_RECORD_STEERING_H

#include "record/thread.h"

/* The thread must be entered for these. */

void steering_start(struct thread *thread);

/* It may turn timed frames into untimed ones. */
void steering_catch_up(struct thread *thread);

/* Another process cannot shut the hot path, so its changes are seen here: on the slow path, and at each review. */
static inline void steering_check(struct thread *thread)
{
    if (unlikely(thread->pass != peek(this_process->pass) || thread->epoch != peek(process_control()->epoch)))
        steering_catch_up(thread);
}

/* Keeps the time paused so far out of the self time of the innermost timed span. */
void steering_account_pause(struct thread *thread, uint64_t now_ticks);

/* lapse_pause(), lapse_resume(), lapse_reset() and lapse_switch(). */
void steering_pause(bool paused);
void steering_reset(void);
int steering_switch(const char *pattern, bool on);

#endif
