#include "bytes.h"

int64_t sum_of_counts(int sources, const int *counts)
{
    int64_t sum = 0;

    for (int source = 0; source < sources; source++)
        sum += counts[source];
    return sum;
}

uint64_t typed_blocks_bytes(int sources, const int *counts, const void *types, bool fortran)
{
    const MPI_Fint *in_fortran = types;
    const MPI_Datatype *in_c = types;
    uint64_t bytes = 0;

    for (int source = 0; source < sources; source++)
        bytes += block_bytes(counts[source], fortran ? PMPI_Type_f2c(in_fortran[source]) : in_c[source]);
    return bytes;
}

int comm_rank(MPI_Comm comm)
{
    int rank = 0;

    PMPI_Comm_rank(comm, &rank);
    return rank;
}

bool comm_joins_groups(MPI_Comm comm)
{
    int flag = 0;

    PMPI_Comm_test_inter(comm, &flag);
    return flag;
}

int comm_peers(MPI_Comm comm)
{
    int size = 0;

    if (comm_joins_groups(comm))
        PMPI_Comm_remote_size(comm, &size);
    else
        PMPI_Comm_size(comm, &size);
    return size;
}

int comm_neighbours(MPI_Comm comm)
{
    int topology = MPI_UNDEFINED, sources = 0, dimensions = 0, destinations, weighted;

    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART && PMPI_Cartdim_get(comm, &dimensions) == MPI_SUCCESS)
        sources = 2 * dimensions;
    else if (topology == MPI_GRAPH)
        PMPI_Graph_neighbors_count(comm, comm_rank(comm), &sources);
    else if (topology == MPI_DIST_GRAPH)
        PMPI_Dist_graph_neighbors_count(comm, &sources, &destinations, &weighted);
    return sources;
}

uint64_t status_bytes(const void *status, bool fortran)
{
    MPI_Status converted;
    MPI_Count bytes = 0;
    int few_bytes = 0;

    /* MPICH learns the address of Fortran's MPI_STATUS_IGNORE only during the first call from Fortran. */
    if (!status || status_is_ignored(status, fortran))
        return 0;
    if (fortran) {
        PMPI_Status_f2c(status, &converted);
        status = &converted;
    }
    /* This is the quicker call, but stops at 2 GiB. */
    if (PMPI_Get_count(status, MPI_BYTE, &few_bytes) == MPI_SUCCESS && few_bytes >= 0)
        return (uint64_t)few_bytes;
    return PMPI_Get_elements_x(status, MPI_BYTE, &bytes) == MPI_SUCCESS && bytes > 0 ? (uint64_t)bytes : 0;
}
