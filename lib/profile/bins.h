/* Time on any grid. A stored bin that straddles two of the grid's is shared between them by length, in whole
 * nanoseconds and spans that still add up to it. */
#ifndef LAPSE_PROFILE_BINS_H
#define LAPSE_PROFILE_BINS_H

#include "profile/profile.h"

/* `count` equal bins. */
struct grid {
    uint64_t from_unix_ns, to_unix_ns;
    size_t count;
};

static inline uint64_t grid_edge(const struct grid *grid, size_t index)
{
    return grid->from_unix_ns + (uint64_t)((uint128)(grid->to_unix_ns - grid->from_unix_ns) * index / grid->count);
}

/* Adds the part of the strip that lies in the grid to `bins`, by its kind. */
void strip_add(const struct profile_strip *strip, const struct grid *grid, lapse_bin *bins);

static inline uint64_t bin_self_ns(const lapse_bin *bin)
{
    return bin->busy_ns + bin->communication_ns + bin->idle_ns;
}

/* Takes a strip from its width on, and marks the record if it is unsound. */
struct profile_strip strip_take(struct cursor *record, const struct life *life);

#endif
