/* Joining any number of files into one, in bounded memory. Ranks are summed, as in profile/reduce.h. Other processes
 * pass through whole, and so do ranks that still run, have kept spans or misses, or are among the first to crash.
 * A process counts once, however often it is there. */
#ifndef LAPSE_PROFILE_MERGE_H
#define LAPSE_PROFILE_MERGE_H

#include "profile/profile.h"

struct merge {
    struct buffer paths; /* of the inputs, each with its NUL */
    const char *output;  /* it may be an input too */
    bool keep_whole;     /* sum nothing */

    unsigned threads; /* that may sum beside the caller's */

    /* Told of each input that is not sound; may be NULL. What is readable in a cut or damaged one is used. */
    void (*complain)(const struct profile_image *image);

    /* Results. */
    const char *failed_path;   /* the input that could not be read */
    uint64_t ranks, job_ranks; /* how many are in the output, and in the largest job there */
    bool damaged;
};

/* Replaces the output atomically, but keeps the spans that were drained into it from the inputs' processes.
 * Returns 0 or -errno: -EPROTO if an input is no profile that we can read; -ENOTUNIQ if two sums share a rank. */
int merge_files(struct merge *merge);

/* Sums the snapshots in `image`, which it takes over, as profile_reduce() does. */
int merge_reduce_image(struct buffer *image, struct buffer *sum, struct buffer *rows);

#endif
