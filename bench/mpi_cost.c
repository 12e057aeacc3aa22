/* What a wrapper adds to a cheap MPI call. Run it as `lapse run -- openmpi_cost`, with no mpirun.
 *
 * Each round times the bare PMPI call, that call inside a span of the program's own, the same with lapse_work(), and
 * the wrapped call, back to back. The figures are medians over the rounds. The profile is checked to hold every wrapped
 * call. */
#include <stdlib.h>

#include <mpi.h>

#include <lapse/lapse.h>

#include "median.h"

#define ROUNDS 201
#define CALLS 20000

#define LOOP(name, body)                                          \
    static __attribute__((noinline, aligned(64))) void name(void) \
    {                                                             \
        for (int call = 0; call < CALLS; call++) {                \
            body;                                                 \
        }                                                         \
    }

#define CASE(Name, ...)                                                               \
    LOOP(bare_##Name, PMPI_##Name(__VA_ARGS__))                                       \
    LOOP(spanned_##Name, LAPSE_SCOPE(#Name); PMPI_##Name(__VA_ARGS__))                \
    LOOP(counted_##Name, LAPSE_SCOPE(#Name); PMPI_##Name(__VA_ARGS__); lapse_work(4)) \
    LOOP(wrapped_##Name, MPI_##Name(__VA_ARGS__))

#define MEASURE(Name) measure("MPI_" #Name, bare_##Name, spanned_##Name, counted_##Name, wrapped_##Name)

static MPI_Request request;
static int flag, out, in;

CASE(Test, &request, &flag, MPI_STATUS_IGNORE)
CASE(Allreduce, &out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF)
CASE(Sendrecv, &out, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)

static double time_ns(void (*run)(void))
{
    uint64_t begin_ns = lapse_now_ns();

    run();
    return (double)(lapse_now_ns() - begin_ns) / CALLS;
}

static void check_recorded(const char *name)
{
    lapse_snapshot *snapshot = NULL;
    lapse_figures figures = {.size = sizeof figures};

    if (lapse_snapshot_take(&snapshot) || lapse_snapshot_find(snapshot, name, &figures) ||
        figures.count != (uint64_t)ROUNDS * CALLS) {
        fprintf(stderr, "%s was not recorded every time; run this under `lapse run`\n", name);
        exit(1);
    }
    lapse_snapshot_free(snapshot);
}

static void measure(const char *name, void (*bare)(void), void (*spanned)(void), void (*counted)(void),
                    void (*wrapped)(void))
{
    double bare_ns[ROUNDS], span_ns[ROUNDS], work_ns[ROUNDS], beyond_ns[ROUNDS], to_bare[ROUNDS], to_span[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        bare_ns[round] = time_ns(bare);
        span_ns[round] = time_ns(spanned) - bare_ns[round];
        work_ns[round] = time_ns(counted) - bare_ns[round] - span_ns[round];

        double added_ns = time_ns(wrapped) - bare_ns[round];

        beyond_ns[round] = added_ns - span_ns[round];
        to_bare[round] = 1 + added_ns / bare_ns[round];
        to_span[round] = added_ns / span_ns[round];
    }
    check_recorded(name);
    printf("%-14s %8.1f %8.1f %14.1f %15.1f %13.2f %11.2f\n", name, median(bare_ns, ROUNDS), median(span_ns, ROUNDS),
           median(work_ns, ROUNDS), median(beyond_ns, ROUNDS), median(to_bare, ROUNDS), median(to_span, ROUNDS));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    request = MPI_REQUEST_NULL;
    printf("call            bare ns  span ns  lapse_work ns  beyond span ns  wrapped/bare  added/span\n");
    MEASURE(Test);
    MEASURE(Allreduce);
    MEASURE(Sendrecv);
    return MPI_Finalize();
}
