/* What a recording process does as it exits. */
#ifndef LAPSE_RUNTIME_FINISH_H
#define LAPSE_RUNTIME_FINISH_H

/* Arranges it. Call it once, as recording starts. */
void finish_at_exit(void);

#endif
