/* Real-time mode: the memory that spans will need is set aside and touched before the first one. */
#ifndef LAPSE_RECORD_REALTIME_H
#define LAPSE_RECORD_REALTIME_H

#include "record/thread.h"

/* For a process whose segment has just been made. */
void realtime_prepare(void);

/* Leaves a note, on an entered thread, once the memory has run out. */
void realtime_check(struct thread *thread);

#endif
