/* What the shim's wrappers of libgomp's entry points share with the adapter. */
#ifndef LAPSE_OPENMP_GOMP_H
#define LAPSE_OPENMP_GOMP_H

#include <stdbool.h>

#define GOMP_ENTRIES(X)                              \
    X(GOMP_parallel)                                 \
    X(GOMP_parallel_reductions)                      \
    X(GOMP_parallel_sections)                        \
    X(GOMP_parallel_loop_static)                     \
    X(GOMP_parallel_loop_dynamic)                    \
    X(GOMP_parallel_loop_guided)                     \
    X(GOMP_parallel_loop_nonmonotonic_dynamic)       \
    X(GOMP_parallel_loop_nonmonotonic_guided)        \
    X(GOMP_parallel_loop_runtime)                    \
    X(GOMP_parallel_loop_nonmonotonic_runtime)       \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) \
    X(GOMP_barrier)                                  \
    X(GOMP_barrier_cancel)                           \
    X(GOMP_loop_end)                                 \
    X(GOMP_loop_end_cancel)                          \
    X(GOMP_sections_end)                             \
    X(GOMP_sections_end_cancel)                      \
    X(GOMP_single_copy_start)                        \
    X(GOMP_single_copy_end)                          \
    X(GOMP_task)                                     \
    X(GOMP_taskloop)                                 \
    X(GOMP_taskloop_ull)                             \
    X(omp_get_thread_num)                            \
    X(omp_get_num_threads)                           \
    X(omp_get_max_threads)                           \
    X(omp_get_cancellation)

/* One copy of libgomp, or of a runtime that stands in for it. Entries are cast to their true types when called. */
struct gomp_runtime {
#define X(name) void (*(name))(void);
    GOMP_ENTRIES(X)
#undef X
};

typedef void gomp_body(void *data);

/* One run of a region, on the stack of the thread that starts it. While it is recorded, it is the data that the
 * runtime hands to every member. */
struct gomp_run {
    void *reductions; /* first, because GOMP_parallel_reductions reads the first word of the data */
    const struct gomp_runtime *runtime;
    gomp_body *body;
    void *data;
    struct region *region;
    struct member *outer_member;
    const struct gomp_runtime *outer_runtime;
};

struct gomp_hooks {
    /* Returns what the team must run in place of the body, with `run` as its data; or NULL to record nothing, and
     * then region_end is not called. */
    gomp_body *(*region_begin)(struct gomp_run *run, unsigned threads);
    void (*region_end)(struct gomp_run *run);

    /* Returns what barrier_end takes, or NULL if the wait is not recorded. */
    struct member *(*barrier_begin)(const struct gomp_runtime *runtime);
    void (*barrier_end)(struct member *member);

    /* Returns a function that does what `body` does, with the same data. */
    gomp_body *(*task_body)(gomp_body *body);

    /* Returns the runtime of the calling thread's innermost region, or NULL. */
    const struct gomp_runtime *(*current_runtime)(void);
};

/* The adapter's way in. Returns NULL if the process is not recording. */
__attribute__((visibility("default"))) const struct gomp_hooks *lapse_gomp_start(void);

#endif
