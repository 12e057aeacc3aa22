/* Making one profile of the processes of a parallel job. This is for the adapter of a runtime such as MPI: it carries
 * the messages, and lapse does the rest. The rules at the top of lapse.h hold, but these calls are for one thread. */
#ifndef LAPSE_JOB_H
#define LAPSE_JOB_H

#include <lapse/lapse.h>

#define LAPSE_JOB_MESSAGE_BYTES 1048576 /* no message is longer */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lapse_job {
    size_t size;
    uint64_t id;          /* tells this job from others; that of member 0 counts, and 0 there gives a random one */
    uint32_t rank, ranks; /* as the program knows them */

    /* The ranks that record and can reach each other, numbered from 0. Without `members` this rank is alone: it keeps
     * its own clock, and saves a part of the job's profile as it exits. */
    uint32_t member, members;

    /* Messages between two members arrive in order. Both calls wait until they are done and return 0 or -errno.
     * So that none pile up, `send` must wait for the receiver too. `receive` sets `*length` to what it got. */
    void *context;
    int (*send)(void *context, uint32_t to, const void *bytes, size_t length);
    int (*receive)(void *context, uint32_t from, void *bytes, size_t capacity, size_t *length);
} lapse_job;

/* Makes this process a rank of the job, and sets its clock by that of member 0. Every member must call it, once, and
 * it waits for them. `job` is copied. Returns -ENODATA while not recording, -EINVAL for numbers out of range or a
 * missing call, -E2BIG for a field that this liblapse does not know, or the error of a message. */
LAPSE_API int lapse_job_join(const lapse_job *job);

/* Combines the members' profiles in a tree, into the output of member 0. Every member must call it, once, and it
 * waits for them. No message is sent afterwards. Returns -ENOTCONN for a rank that is alone or has not joined. After
 * any error, as without this call, each rank saves a part as it exits. */
LAPSE_API int lapse_job_gather(void);

#ifdef LAPSE_DISABLE
LAPSE_API int lapse_job_join(const lapse_job *job)
{
    (void)job;
    return 0;
}

LAPSE_API int lapse_job_gather(void)
{
    return 0;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
