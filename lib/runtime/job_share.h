/* What this rank brings to its job's profile. */
#ifndef LAPSE_RUNTIME_JOB_SHARE_H
#define LAPSE_RUNTIME_JOB_SHARE_H

#include "os/buffer.h"

/* Appends the chunks of a snapshot that says that the process still runs. Its last one will replace it. */
int job_share_provisional(struct buffer *chunks);

/* Whether the process has sites besides MPI's, and so may record more after MPI has ended. */
bool job_share_may_grow(void);

/* The process as if it ended now: its sum goes to `sum` and its row to `chunks`. If it must stay whole, or has kept
 * spans or misses, all of it goes to `chunks`. Both return 0 or -ENOMEM. */
int job_share_final(struct buffer *sum, struct buffer *chunks, bool keep_whole);

#endif
