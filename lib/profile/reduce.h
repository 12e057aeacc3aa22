/* Summing the ranks of a job. The result is one process that stands for them all, with every path, histogram, bin,
 * phase and team, and a compact row for each rank. Threads, rings, misses and kept spans are not in it.
 *
 * Sums can be summed again, in any order, to the same counts, times and histograms. */
#ifndef LAPSE_PROFILE_REDUCE_H
#define LAPSE_PROFILE_REDUCE_H

#include "profile/profile.h"

/* Whether a sum would lose kept spans, misses or triggers. Such a profile is better joined as it is. */
bool reduce_would_lose_detail(const struct profile *profile);

/* Appends one snapshot to `sum`, of all the profile's processes. Appends to `rows` a row for each of its ranks, those
 * that it had as rows included. Both get chunks only: put them between image_begin() and image_end(), in any order.
 * Returns 0 or -ENOMEM. */
int profile_reduce(const struct profile *profile, struct buffer *sum, struct buffer *rows);

#endif
