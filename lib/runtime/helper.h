/* The library's one thread. It drains kept spans and writes checkpoints, when no launcher does. */
#ifndef LAPSE_RUNTIME_HELPER_H
#define LAPSE_RUNTIME_HELPER_H

#include "format/output.h"

/* Returns 0 or -ENOMEM. Call it once, as recording starts. */
int helper_prepare(void);

/* Starts or stops the thread to suit the process. It runs only while some thread of the program records, so that it
 * never keeps alive a program whose threads have all exited. Never waits for another caller. */
void helper_tend(void);

/* Stops it for good, and says what went wrong on it. */
void helper_dismiss(void);

struct output own_output(void);

/* Whether this process was started by a launcher that is still there. */
bool launcher_listens(void);

#endif
