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
        if (counts[source] > 0)
            bytes += (uint64_t)counts[source] *
                     (fortran ? fortran_type_size(in_fortran[source]) : c_type_size(in_c[source]));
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
