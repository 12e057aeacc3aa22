/* The adapter's side of the wrapped entry points. */
#ifndef LAPSE_OPENMP_GOMP_TEAM_H
#define LAPSE_OPENMP_GOMP_TEAM_H

#include "gomp.h"

/* True while this thread starts a region that the wrappers record. LLVM's runtime, standing in for libgomp, reports
 * the same region through OMPT. */
bool gomp_team_is_starting(void);

/* Runs a task, as work if it interrupts a wait. */
void gomp_team_run_task(gomp_body *body, void *data);

#endif
