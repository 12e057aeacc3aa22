/* A communicator of lapse's own, for the ranks on the roll. */
#ifndef LAPSE_ADAPTERS_MPI_JOB_MEMBERS_H
#define LAPSE_ADAPTERS_MPI_JOB_MEMBERS_H

#include <mpi.h>

#include "job_roll.h"

/* Every rank on the roll must call it before its MPI_Init returns. Gives MPI_COMM_NULL for too large a job. */
MPI_Comm members_connect(const struct roll *roll, int rank, int ranks);

#endif
