/* The site of each region, named "FUNCTION (FILE:LINE)" before its first run, so that no later step is needed. */
#ifndef LAPSE_OPENMP_NAMES_H
#define LAPSE_OPENMP_NAMES_H

#include <stdbool.h>

#include <lapse/lapse.h>

struct code_place {
    uintptr_t address;
    bool is_body; /* the start of the function that gcc made of the region; else where the runtime returns to */
};

/* Returns NULL if `place` has not been added since an object was last unloaded. */
lapse_site *names_find(struct code_place place);

/* Reads the object's file. Inside a region, `may_load` must be false: the team's first thread may be in a constructor,
 * holding the loader's lock. */
lapse_site *names_add(struct code_place place, bool may_load);

#endif
