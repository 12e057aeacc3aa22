/* The terms in which calls.def gives bytes. They expect `fortran`, and some `comm` and `root`, in scope.
 *
 * They are worked out only after a call has succeeded, and only from arguments that MPI reads on this rank even with
 * MPI_IN_PLACE. So no handle is invalid, and no buffer's address needs a look. */
#ifndef LAPSE_ADAPTERS_MPI_BYTES_H
#define LAPSE_ADAPTERS_MPI_BYTES_H

#include <mpi.h>

#include "binding.h"

_Static_assert(sizeof(MPI_Fint) == sizeof(int), "arrays of counts are read alike in both languages");

/* Fortran passes everything by reference, and a handle of mpi_f08 is a struct of one integer. */
#define INT(argument) (fortran ? *(const int *)(argument) : (int)(intptr_t)(argument))
#ifdef OPEN_MPI
#define HANDLE(Type, argument) ((Type)(argument))
#else
#define HANDLE(Type, argument) ((Type)(intptr_t)(argument))
#endif
#define TYPE(argument) (fortran ? PMPI_Type_f2c(INT(argument)) : HANDLE(MPI_Datatype, argument))
#define COMM (fortran ? PMPI_Comm_f2c(INT(comm)) : HANDLE(MPI_Comm, comm))

#define BLOCK(count, type) block_bytes(INT(count), TYPE(type))
#define MESSAGE(count, type, peer) (INT(peer) == MPI_PROC_NULL ? 0 : BLOCK(count, type))
#define ELEMENT(type, peer) (INT(peer) == MPI_PROC_NULL ? 0 : block_bytes(1, TYPE(type)))
#define OWN_BLOCK(counts, type) block_bytes(((const int *)(counts))[comm_rank(COMM)], TYPE(type))
#define BETWEEN_GROUPS comm_joins_groups(COMM)

/* Between two groups, the ranks of the root's group have no block of their own. */
#define ROOTED(at_root, elsewhere)                                   \
    (INT(root) == MPI_ROOT || INT(root) == MPI_PROC_NULL ? 0         \
     : !BETWEEN_GROUPS && INT(root) == comm_rank(COMM)   ? (at_root) \
                                                         : (elsewhere))

/* One block from each of `sources` ranks. */
#define PEERS comm_peers(COMM)
#define NEIGHBOURS comm_neighbours(COMM)
#define EQUAL_BLOCKS(sources, count, type) block_bytes((int64_t)(sources)*INT(count), TYPE(type))
#define BLOCKS(sources, counts, type) block_bytes(sum_of_counts(sources, counts), TYPE(type))
#define TYPED_BLOCKS(sources, counts, types) typed_blocks_bytes(sources, counts, types, fortran)

static inline uint64_t block_bytes(int64_t count, MPI_Datatype type)
{
    MPI_Count size = 0;

    /* An empty block may have any type, even a null one. */
    if (count <= 0 || PMPI_Type_size_x(type, &size) != MPI_SUCCESS || size < 0)
        return 0;
    return (uint64_t)count * (uint64_t)size;
}

int64_t sum_of_counts(int sources, const int *counts);
uint64_t typed_blocks_bytes(int sources, const int *counts, const void *types, bool fortran);

int comm_rank(MPI_Comm comm);
bool comm_joins_groups(MPI_Comm comm);
int comm_peers(MPI_Comm comm);
int comm_neighbours(MPI_Comm comm);

/* Room for a status in any language, to stand in for MPI_STATUS_IGNORE. */
union any_status {
    MPI_Status in_c;
    MPI_Fint in_fortran[sizeof(MPI_Status) / sizeof(MPI_Fint)];
};

static inline bool status_is_ignored(const void *status, bool fortran)
{
    return fortran ? status == MPI_F_STATUS_IGNORE : status == MPI_STATUS_IGNORE;
}

uint64_t status_bytes(const void *status, bool fortran);

#endif
