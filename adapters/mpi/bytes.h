/* The terms in which calls.def gives bytes. They expect `fortran`, and some `comm` and `root`, in scope.
 *
 * They are worked out only after a call has succeeded, and only from arguments that MPI reads on this rank even with
 * MPI_IN_PLACE. So no handle is invalid, and no buffer's address needs a look. */
#ifndef LAPSE_ADAPTERS_MPI_BYTES_H
#define LAPSE_ADAPTERS_MPI_BYTES_H

#include <string.h>

#include <mpi.h>

#include "binding.h"
#include "type_sizes.h"

_Static_assert(_Generic((MPI_Fint)0, int : true, default : false), "arrays of counts are read alike in both languages");

/* Fortran passes everything by reference, and a handle of mpi_f08 is a struct of one integer. */
#define INT(argument) (fortran ? *(const int *)(argument) : (int)(intptr_t)(argument))
#ifdef OPEN_MPI
#define HANDLE(Type, argument) ((Type)(argument))
#else
#define HANDLE(Type, argument) ((Type)(intptr_t)(argument))
#endif
#define TYPE(argument) (fortran ? fortran_type_size(INT(argument)) : c_type_size(HANDLE(MPI_Datatype, argument)))
#define COMM (fortran ? PMPI_Comm_f2c(INT(comm)) : HANDLE(MPI_Comm, comm))

/* An empty block may have any type, even a null one. */
#define ELEMENTS(count, type)                               \
    __extension__({                                         \
        int64_t elements = (count);                         \
        elements > 0 ? TYPE(type) * (uint64_t)elements : 0; \
    })
#define BLOCK(count, type) ELEMENTS(INT(count), type)
#define MESSAGE(count, type, peer) (INT(peer) == MPI_PROC_NULL ? 0 : BLOCK(count, type))
#define ELEMENT(type, peer) (INT(peer) == MPI_PROC_NULL ? 0 : TYPE(type))
#define OWN_BLOCK(counts, type) ELEMENTS(((const int *)(counts))[comm_rank(COMM)], type)
#define BETWEEN_GROUPS comm_joins_groups(COMM)

/* Between two groups, the ranks of the root's group have no block of their own. */
#define ROOTED(at_root, elsewhere)                                   \
    (INT(root) == MPI_ROOT || INT(root) == MPI_PROC_NULL ? 0         \
     : !BETWEEN_GROUPS && INT(root) == comm_rank(COMM)   ? (at_root) \
                                                         : (elsewhere))

/* One block from each of `sources` ranks. */
#define PEERS comm_peers(COMM)
#define NEIGHBOURS comm_neighbours(COMM)
#define EQUAL_BLOCKS(sources, count, type) ELEMENTS(INT(count) * (int64_t)(sources), type)
#define BLOCKS(sources, counts, type) ELEMENTS(sum_of_counts(sources, counts), type)
#define TYPED_BLOCKS(sources, counts, types) typed_blocks_bytes(sources, counts, types, fortran)

int64_t sum_of_counts(int sources, const int *counts);
uint64_t typed_blocks_bytes(int sources, const int *counts, const void *types, bool fortran);

int comm_rank(MPI_Comm comm);
bool comm_joins_groups(MPI_Comm comm);
int comm_peers(MPI_Comm comm);
int comm_neighbours(MPI_Comm comm);

static inline bool status_is_ignored(const void *status, bool fortran)
{
    return fortran ? status == MPI_F_STATUS_IGNORE : status == MPI_STATUS_IGNORE;
}

/* The count is read in place: its fields are part of each binary interface, in Fortran too, and MPI_Get_count() can
 * cost as much as a span. */
static inline uint64_t status_bytes(const void *status, bool fortran)
{
    MPI_Status copy;

    /* MPICH learns the address of Fortran's MPI_STATUS_IGNORE only during the first call from Fortran. */
    if (!status || status_is_ignored(status, fortran))
        return 0;
    memcpy(&copy, status, sizeof copy);
#ifdef OPEN_MPI
    return copy._ucount;
#else
    return (uint64_t)((uint32_t)copy.count_hi_and_cancelled >> 1) << 32 | (uint32_t)copy.count_lo;
#endif
}

#endif
