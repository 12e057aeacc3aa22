/* libgomp copies a task's data and writes into it, so nothing can be added there. Instead each task function gets a
 * stand-in of its own, from a fixed supply. */
#ifndef LAPSE_OPENMP_GOMP_TASKS_H
#define LAPSE_OPENMP_GOMP_TASKS_H

#include "gomp.h"

/* Returns a function that passes `body` to gomp_team_run_task(); or, when the supply has run out, `body`. */
gomp_body *gomp_task_stand_in(gomp_body *body);

#endif
