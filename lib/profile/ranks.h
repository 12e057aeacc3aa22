/* The figures of one rank, whether its process is in the profile whole or as a compact row. */
#ifndef LAPSE_PROFILE_RANKS_H
#define LAPSE_PROFILE_RANKS_H

#include "profile/bins.h"

/* The category of MPI's calls. Those of the kind LAPSE_DRIVER start and end it, and are no part of the job's work. */
#define MPI_CATEGORY "mpi"

struct profile_rank rank_of_process(const struct profile *profile, uint32_t index);

/* These replace what `stakes` holds by a profile_stake for each site that ran. */
void rank_stakes(const struct profile *profile, const struct profile_rank *rank, struct buffer *stakes);
void thread_stakes(const struct profile *profile, uint32_t thread, struct buffer *stakes);

/* Adds the bins of all its threads. */
void rank_add_bins(const struct profile *profile, const struct profile_rank *rank, const struct grid *grid,
                   lapse_bin *bins);

void thread_add_bins(const struct profile *profile, uint32_t index, const struct grid *grid, lapse_bin *bins);

#endif
