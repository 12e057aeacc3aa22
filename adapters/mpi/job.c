#include "job.h"

#include <mpi.h>

void job_before_init(void) {}

void job_after_init(void) {}

int job_finalize(void) { return PMPI_Finalize(); }

int job_finalized(int *flag) { return PMPI_Finalized(flag); }

void job_before_abort(void) {}
