/* Messages that wait without holding a core, which a rank that still works may need. */
#ifndef LAPSE_ADAPTERS_MPI_JOB_LINK_H
#define LAPSE_ADAPTERS_MPI_JOB_LINK_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

/* As in lapse_job, with an MPI_Comm behind `context`. */
int link_send(void *context, uint32_t to, const void *bytes, size_t length);
int link_receive(void *context, uint32_t from, void *bytes, size_t capacity, size_t *length);

int link_barrier(MPI_Comm comm);

#endif
