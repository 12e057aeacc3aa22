/* The runs in some files, each as a profile of its own, so that only one is loaded at a time.
 *
 * A run is what one launcher saw, or one process that had none. Those that overlap in time are one run, as the ranks
 * of a job are. */
#ifndef LAPSE_PROFILE_SPLIT_H
#define LAPSE_PROFILE_SPLIT_H

#include "profile/profile.h"

/* In place of profile_load(): sets the health of the images and, if all are sound, calls `visit` for each run, earliest
 * first, until it returns an error. The profile of a run lasts for that call and has no kept spans. Damage inside a
 * chunk shows only in that profile. Returns 0 or -errno. */
int profile_each_run(struct profile *files, int (*visit)(const struct profile *run, void *context), void *context);

#endif
