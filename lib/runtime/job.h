/* This process as a rank of a parallel job: the functions behind include/lapse/job.h. */
#ifndef LAPSE_RUNTIME_JOB_H
#define LAPSE_RUNTIME_JOB_H

#include <lapse/job.h>

/* `job` is whole. */
int job_join(const lapse_job *job);
int job_gather(void);

#endif
