/* Measures what a span costs in this process, so that the report can say what the measuring cost. */
#ifndef LAPSE_RECORD_CALIBRATE_H
#define LAPSE_RECORD_CALIBRATE_H

#include "record/thread.h"

/* Takes some 40 us, on the first thread to call it. The thread is entered before and after, and its stack is empty. */
void calibrate_once(struct thread *thread);

#endif
