/* Utilisation over time: the bins of the whole run, and of any one site, thread or rank, on a grid of one's choosing.
 */
#ifndef LAPSE_PROFILE_UTILISATION_H
#define LAPSE_PROFILE_UTILISATION_H

#include "profile/ranks.h"

#define MOST_GRID_BINS 100000

/* Times count from the start of the run. Zero means the default: the whole run, in `usual_bins`. */
struct grid_choice {
    uint64_t from_ns, to_ns, bin_ns;
    size_t bins;
};

/* False if the range is empty, or needs more than MOST_GRID_BINS. */
bool grid_choose(struct grid *grid, const struct profile *profile, uint64_t start_unix_ns, struct grid_choice choice,
                 size_t usual_bins);

enum lane_sort {
    LANE_ALL,
    LANE_SITE,
    LANE_THREAD,
    LANE_RANK,
};

/* One row of bins at a time. */
struct utilisation {
    const struct profile *profile;
    struct grid grid;
    lapse_bin *bins;
    uint64_t *alive_ns; /* the time that its threads had in each bin; a site adds none */
    struct buffer memory, by_site;
};

/* False without memory. Close it either way. */
bool utilisation_open(struct utilisation *utilisation, const struct profile *profile, struct grid grid);
void utilisation_close(struct utilisation *utilisation);

/* Empties the bins. */
void utilisation_clear(struct utilisation *utilisation);

/* Adds the site, thread or rank with this index. */
void utilisation_add(struct utilisation *utilisation, enum lane_sort sort, uint32_t index);

static inline uint64_t utilisation_outside_ns(const struct utilisation *utilisation, size_t bin)
{
    return subtract_or_zero(utilisation->alive_ns[bin], bin_self_ns(&utilisation->bins[bin]));
}

#endif
