/* The public functions of include/lapse/job.h, which pass the call on as those in api.c do. */
#include <string.h>

#include "os/compiler.h"
#include "runtime/copies.h"

#define FIRST_RELEASE_BYTES (offsetof(lapse_job, receive) + sizeof(((lapse_job *)0)->receive))

int lapse_job_join(const lapse_job *job)
{
    if (!job)
        return -EINVAL;

    lapse_job whole = {0};
    size_t bytes = job->size ? job->size : FIRST_RELEASE_BYTES;

    for (size_t at = sizeof whole; at < bytes; at++)
        if (((const char *)job)[at])
            return -E2BIG;
    memcpy(&whole, job, LESSER(bytes, sizeof whole));
    whole.size = sizeof whole;
    return active_calls() ? serving_copy()->job_join(&whole) : -ENODATA;
}

int lapse_job_gather(void)
{
    return active_calls() ? serving_copy()->job_gather() : -ENODATA;
}
