/* The public functions of include/lapse/job.h, which pass the call on as those in api.c do. */
#include "runtime/copies.h"
#include "runtime/options.h"

int lapse_job_join(const lapse_job *job)
{
    lapse_job whole;

    if (!job)
        return -EINVAL;
    if (!read_options(&whole, sizeof whole, job, BYTES_THROUGH(lapse_job, receive)))
        return -E2BIG;
    return active_calls() ? serving_copy()->job_join(&whole) : -ENODATA;
}

int lapse_job_gather(void)
{
    return active_calls() ? serving_copy()->job_gather() : -ENODATA;
}
