/* Viewers need slices that nest exactly. A span's ends are each converted from the counter on their own, and may be off
 * by some nanoseconds, so they are moved just enough. */
#ifndef LAPSE_CMD_NESTING_H
#define LAPSE_CMD_NESTING_H

#include "profile/profile.h"

#define NESTING_RUNS 48

/* One track's latest finished spans. Neighbours under one parent count as one run. Starts zeroed. */
struct nesting {
    size_t count;
    struct nesting_run {
        uint32_t parent, depth;
        uint64_t begin_ns, end_ns;
    } runs[NESTING_RUNS];
};

/* Give it the spans of a track in the order in which they ended. Afterwards each begins strictly before its children,
 * since a viewer takes two begins at one time in the order of the file. */
void nesting_fit(struct nesting *nesting, const struct profile *profile, uint32_t path, uint64_t *begin_ns,
                 uint64_t *end_ns);

#endif
