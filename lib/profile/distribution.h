/* Durations counted against fixed bounds, for tools that cannot take the stored grid as it is. */
#ifndef LAPSE_PROFILE_DISTRIBUTION_H
#define LAPSE_PROFILE_DISTRIBUTION_H

#include "profile/profile.h"

#define DISTRIBUTION_BOUNDS 30

/* Of finished, timed spans. A span within another of its site counts in full, in the sum too.
 *
 * No bound lies on the grid, so a span within 1.6% of one may be counted on its other side; but never under a bound
 * below the shortest span, nor over one that the longest meets. */
struct distribution {
    uint64_t at_most[DISTRIBUTION_BOUNDS];
    uint64_t count; /* from the same buckets: a running node's own count may be a few spans apart from them */
    uint128 sum_ns;
};

/* 1, 2 and 5 times each power of ten, from 100 ns to 500 s. */
uint64_t distribution_bound_ns(size_t bound);

/* Until it is finished, once, a distribution counts each span under its least bound only. */
void distribution_add(struct distribution *distribution, const struct profile_node *node);
void distribution_finish(struct distribution *distribution);

/* Returns one for each site of the profile, to be freed, or NULL for want of memory. */
struct distribution *distributions_by_site(const struct profile *profile);

#endif
