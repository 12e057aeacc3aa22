/* If every rank read the whole roll, the work would grow with the square of their number. So each looks up only its
 * neighbours in a tree, and they add up the list between them.
 *
 * That takes MPI_COMM_WORLD, as making any communicator does. The program cannot receive these messages: they go
 * only to ranks on the roll, and each takes its own before its MPI_Init returns. */
#include "job_members.h"

#include "job_link.h"

#define MOST_RANKS (1 << 21)
#define NOBODY (-1)

struct neighbours {
    int parent, children[32], child_count;
};

/* Static, because a rank that has signed the roll cannot back out for want of memory. Only what is used is touched. */
static unsigned char present[MOST_RANKS / 8], received[MOST_RANKS / 8];
static int listed[MOST_RANKS];

static int first_present(const struct roll *roll, int from, int count, int ranks)
{
    for (int rank = from; rank < from + count && rank < ranks; rank++)
        if (roll->has(rank))
            return rank;
    return NOBODY;
}

/* Blocks of ranks are paired into blocks of twice the size. The first rank present in a block speaks for it. */
static struct neighbours find_neighbours(const struct roll *roll, int rank, int ranks)
{
    struct neighbours found = {.parent = NOBODY};

    for (int size = 1; size < ranks && found.parent == NOBODY; size *= 2) {
        int other = first_present(roll, (rank / size ^ 1) * size, size, ranks);

        if (other > rank)
            found.children[found.child_count++] = other;
        else
            found.parent = other;
    }
    return found;
}

static void share_list(const struct neighbours *neighbours, int rank, int ranks)
{
    MPI_Comm world = MPI_COMM_WORLD;
    size_t bytes = ((size_t)ranks + 7) / 8, length;

    present[rank / 8] = (unsigned char)(1U << rank % 8);
    for (int child = 0; child < neighbours->child_count; child++) {
        link_receive(&world, (uint32_t)neighbours->children[child], received, bytes, &length);
        for (size_t at = 0; at < length; at++)
            present[at] |= received[at];
    }
    if (neighbours->parent != NOBODY) {
        link_send(&world, (uint32_t)neighbours->parent, present, bytes);
        link_receive(&world, (uint32_t)neighbours->parent, present, bytes, &length);
    }
    for (int child = neighbours->child_count; child-- > 0;)
        link_send(&world, (uint32_t)neighbours->children[child], present, bytes);
}

static MPI_Comm connect_listed(int count)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Group everyone, members;

    PMPI_Comm_group(MPI_COMM_WORLD, &everyone);
    PMPI_Group_incl(everyone, count, listed, &members);
    PMPI_Comm_create_group(MPI_COMM_WORLD, members, 0, &comm);
    PMPI_Group_free(&members);
    PMPI_Group_free(&everyone);
    return comm;
}

MPI_Comm members_connect(const struct roll *roll, int rank, int ranks)
{
    MPI_Comm comm = MPI_COMM_NULL;
    int count = 0;

    if (ranks > MOST_RANKS)
        return comm;

    struct neighbours neighbours = find_neighbours(roll, rank, ranks);

    share_list(&neighbours, rank, ranks);
    for (int other = 0; other < ranks; other++)
        if (present[other / 8] >> other % 8 & 1)
            listed[count++] = other;
    if (count < ranks)
        return connect_listed(count);
    PMPI_Comm_dup(MPI_COMM_WORLD, &comm);
    return comm;
}
