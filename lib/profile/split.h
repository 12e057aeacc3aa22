/* The runs in a profile, each as a profile of its own.
 *
 * A run is what one launcher saw, or one process that had none. Those that overlap in time are one run, as the ranks
 * of a job are. */
#ifndef LAPSE_PROFILE_SPLIT_H
#define LAPSE_PROFILE_SPLIT_H

#include "profile/profile.h"

/* Calls `visit` for each run, earliest first, until it returns an error. The profile of a run lasts for that call, and
 * lacks kept spans and the rows of summed ranks unless it is the only one. Returns 0 or -errno. */
int profile_each_run(const struct profile *whole, int (*visit)(const struct profile *run, void *context),
                     void *context);

#endif
