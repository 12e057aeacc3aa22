// What makes one profile of the ranks of a job. The wrappers of every language call these.
#ifndef LAPSE_ADAPTERS_MPI_JOB_H
#define LAPSE_ADAPTERS_MPI_JOB_H

// Around the real MPI_Init or MPI_Init_thread, inside its span. The second is for when it succeeds.
void job_before_init(void);
void job_after_init(void);

// In place of the real MPI_Finalize, inside its span, and of the real MPI_Finalized.
int job_finalize(void);
int job_finalized(int *flag);

// Before the real MPI_Abort.
void job_before_abort(void);

#endif
