/* A thread's look at the system clock, at the first span that ends 10 ms or more after the last look. It refines the
 * counter's rate, repairs the open spans if the counter jumped, and applies changes to the control. */
#ifndef LAPSE_RECORD_REVIEW_H
#define LAPSE_RECORD_REVIEW_H

#include "record/thread.h"

void review_start(struct thread *thread);

/* Reviews if that is due. Returns `now_ticks`, or a fresh reading if the counter has jumped. */
uint64_t review_if_due(struct thread *thread, uint64_t now_ticks);

#endif
