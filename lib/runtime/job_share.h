/* What this rank brings to its job's profile. */
#ifndef LAPSE_RUNTIME_JOB_SHARE_H
#define LAPSE_RUNTIME_JOB_SHARE_H

#include "profile/profile.h"

/* The rank's profile, which is sealed and loaded when it is first needed. Starts zeroed. */
struct job_share {
    struct profile profile;
    bool is_loaded;
    int error;
};

/* Appends the chunks of a snapshot that says that the process still runs. Its last one will replace it. */
int job_share_provisional(struct buffer *chunks);

/* Whether the process has sites besides MPI's, and so may record more after MPI has ended. */
bool job_share_may_grow(struct job_share *share);

/* The process as if it ended now: its sum goes to `sum` and its row to `chunks`. If it must stay whole, or has kept
 * spans or misses, all of it goes to `chunks`. Both return 0 or -ENOMEM.
 * Afterwards the share may only be freed. */
int job_share_final(struct job_share *share, struct buffer *sum, struct buffer *chunks, bool keep_whole);

void job_share_free(struct job_share *share);

#endif
