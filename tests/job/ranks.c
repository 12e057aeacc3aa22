/* An MPI program that ends in the way its argument names. */
#include <lapse/lapse.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *way;
static int rank, ranks;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

/* Wildcards, so that a message of lapse's would be taken for the neighbour's. */
static void pass_round(void)
{
    MPI_Status status;
    int received = -1, sum = 0;

    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, &received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, &status);
    if (received != (rank + ranks - 1) % ranks)
        exit(3);
    MPI_Allreduce(&received, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("sum %d\n", sum);
    fflush(stdout);
}

static void work(const char *name, int runs)
{
    for (int run = 0; run < runs; run++) {
        lapse_push(name);
        lapse_pop();
    }
}

/* Enough that rows and sums take several messages. */
static void work_at_many_sites(void)
{
    char name[128];

    for (int site = 0; site < 12000; site++) {
        snprintf(name, sizeof name, "%0100d", site + rank * 1000);
        work(name, 1);
    }
}

static void await_the_end(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    lapse_push("last");
    if (rank == 1 && is("abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank == 1 && is("crash")) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (is("wait"))
        printf("ready %d %d\n", (int)getpid(), (int)getppid());
    fflush(stdout);
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    way = argc > 1 ? argv[1] : "plain";
    if (is("enclosed"))
        lapse_push("all");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    pass_round();
    if (!is("plain") && !is("bypass"))
        work(rank % 2 ? "odd" : "even", rank + 1);
    if (is("large"))
        work_at_many_sites();
    if (is("abort") || is("crash") || is("wait"))
        await_the_end();
    if (is("unfinalized"))
        return MPI_Barrier(MPI_COMM_WORLD);
    if (is("bypass") && rank == 1)
        return PMPI_Finalize();
    MPI_Finalize();
    if (is("enclosed")) {
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
        work("afterwards", 1);
        lapse_pop();
    }
    if (is("quick"))
        _exit(0);
    return 0;
}
