/* How the two sides of a comparison took turns, from when their runs started. */
#ifndef LAPSE_PROFILE_TURNS_H
#define LAPSE_PROFILE_TURNS_H

#include "profile/comparison.h"

/* Sets `rounds`, `in_turns`, `paired` and `fixed_order`, and each run's `pair`. Returns 0 or -ENOMEM. */
int turns_find(struct comparison *comparison);

#endif
