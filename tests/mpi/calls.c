/* Scenarios for two ranks, named by the first argument. Each checks what MPI gave it. It is also built as a module. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

#include <lapse/lapse.h>

#define WORLD MPI_COMM_WORLD
#define THREADS 4
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

static int rank, other, out[64], in[64];

/* Not MPI_STATUSES_IGNORE, which gcc takes for an empty array in MPICH. */
static MPI_Status statuses[2];

static void fail(const char *condition)
{
    fprintf(stderr, "rank %d: failed: %s\n", rank, condition);
    exit(1);
}

static void point_to_point(void)
{
    MPI_Request requests[2];
    MPI_Status status;
    int flag;

    if (rank == 0) {
        MPI_Send(out, 3, MPI_INT, 1, 7, WORLD);
        MPI_Ssend(out, 5, MPI_INT, 1, 8, WORLD);
    } else {
        MPI_Probe(0, 7, WORLD, &status);
        MPI_Recv(in, 64, MPI_INT, 0, 7, WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(in, 64, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_TAG == 8 && in[4] == 4);
    }
    MPI_Send(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Irecv(in, 4, MPI_DOUBLE, other, 0, WORLD, &requests[0]);
    MPI_Isend(out, 2, MPI_DOUBLE, other, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 6, MPI_INT, other, 1, in, 64, MPI_INT, other, 1, WORLD, MPI_STATUS_IGNORE);
    CHECK(flag && in[5] == 100 * other + 5);
}

/* What MPI ignores on a rank is null there, so a wrapper that looked at it would end the program. */
static void collectives(void)
{
    const int counts[] = {1, 3}, own_counts[] = {counts[rank], counts[rank]}, at[] = {0, 8};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT}, none = MPI_DATATYPE_NULL;
    MPI_Request request;
    int sum = rank + 1;

    MPI_Barrier(WORLD);
    MPI_Bcast(in, 5, MPI_INT, 0, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(sum == 3);
    if (rank == 0) {
        MPI_Gather(MPI_IN_PLACE, 99, none, in, 2, MPI_INT, 0, WORLD);
        MPI_Scatterv(out, counts, at, MPI_INT, MPI_IN_PLACE, 99, none, 0, WORLD);
    } else {
        MPI_Gather(out, 2, MPI_INT, NULL, 99, none, 0, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, none, in, 3, MPI_INT, 0, WORLD);
    }
    MPI_Allgatherv(MPI_IN_PLACE, 99, none, in, counts, at, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 99, none, in, 3, MPI_INT, WORLD);
    MPI_Alltoallv(out, counts, at, MPI_INT, in, own_counts, at, MPI_INT, WORLD);
    MPI_Alltoallw(out, counts, at, types, in, own_counts, (int[]){0, 32}, types, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Iallreduce(out, in, 7, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(in[6] == 112);
}

static void other_communicators(void)
{
    MPI_Comm ring, bridge;

    MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){1}, 0, &ring);
    MPI_Neighbor_allgather(out, 5, MPI_INT, in, 5, MPI_INT, ring);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, other, 0, &bridge);
    if (rank == 0)
        MPI_Scatter(out, 11, MPI_INT, NULL, 99, MPI_DATATYPE_NULL, MPI_ROOT, bridge);
    else
        MPI_Scatter(NULL, 99, MPI_DATATYPE_NULL, in, 11, MPI_INT, 0, bridge);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&ring);
}

static void one_sided(void)
{
    MPI_Win window;
    int *memory;

    MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 6, MPI_INT, other, 0, 6, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window);
    MPI_Get_accumulate(NULL, 0, MPI_INT, in, 2, MPI_INT, other, 1, 2, MPI_INT, MPI_NO_OP, window);
    MPI_Fetch_and_op(out, &in[2], MPI_INT, other, 5, MPI_SUM, window);
    MPI_Win_unlock(other, window);
    CHECK(in[1] == out[2] && in[2] == out[5]);
    MPI_Win_free(&window);
}

static void files(void)
{
    MPI_File file;

    MPI_File_open(WORLD, "numbers", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 60, in, 64, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(in[0] == 105);
    MPI_File_close(&file);
}

/* The second type is likely to get the handle of the first. */
static void derived_types(void)
{
    for (int blocks = 2; blocks <= 3; blocks++) {
        MPI_Datatype strided;

        MPI_Type_vector(blocks, 1, 4, MPI_INT, &strided);
        MPI_Type_commit(&strided);
        MPI_Bcast(in, 1, strided, 0, WORLD);
        MPI_Type_free(&strided);
    }
}

static void failed_call(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Send(out, 1, MPI_DATATYPE_NULL, other, 0, WORLD) != MPI_SUCCESS);
}

static void *exchange(void *tag)
{
    int received;

    for (int round = 0; round < 25; round++)
        MPI_Sendrecv_replace(&received, 1, MPI_INT, other, *(int *)tag, other, *(int *)tag, WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

static void transfers(void)
{
    point_to_point();
    collectives();
    other_communicators();
    one_sided();
}

static void threads(void)
{
    static int tags[THREADS] = {0, 1, 2, 3};
    pthread_t started[THREADS];

    for (int index = 0; index < THREADS; index++)
        CHECK(pthread_create(&started[index], NULL, exchange, &tags[index]) == 0);
    for (int index = 0; index < THREADS; index++)
        pthread_join(started[index], NULL);
}

/* Opens a region as Kokkos does. */
static void nested(void)
{
    void *tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW);
    void *symbols[] = {dlsym(tool, "kokkosp_push_profile_region"), dlsym(tool, "kokkosp_pop_profile_region")};
    void (*push)(const char *), (*pop)(void);

    memcpy(&push, &symbols[0], sizeof push);
    memcpy(&pop, &symbols[1], sizeof pop);
    LAPSE_SCOPE("solve");
    push("halo");
    MPI_Barrier(WORLD);
    pop();
    MPI_Barrier(WORLD);
}

static void give_up(void)
{
    MPI_Abort(WORLD, 7);
}

static void barrier(void)
{
    MPI_Barrier(WORLD);
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"transfers", transfers}, {"files", files},     {"failed_call", failed_call}, {"threads", threads},
    {"nested", nested},       {"barrier", barrier}, {"abort", give_up},           {"derived_types", derived_types},
};

int main(int argc, char **argv)
{
    int given, finalized;

    if (strcmp(argv[1], "threads") == 0) {
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &given);
        CHECK(given == MPI_THREAD_MULTIPLE);
    } else {
        MPI_Init(&argc, &argv);
    }
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
    for (int index = 0; index < 64; index++)
        out[index] = 100 * rank + index;
    for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++)
        if (strcmp(argv[1], scenarios[index].name) == 0)
            scenarios[index].run();
    MPI_Finalize();
    MPI_Finalized(&finalized);
    CHECK(finalized);
    return 0;
}
