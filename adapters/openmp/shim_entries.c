/* The entry points of libgomp that start a team, wait for it or make a task. Part of the preloaded shim. */
#include <string.h>

#include "shim_binding.h"

/* Declares and begins a wrapper. */
#define WRAPPER(type, name, parameters)                          \
    __attribute__((visibility("default"))) type name parameters; \
    type name parameters

/* The runtime's own function behind the wrapper `name`. */
#define REAL(runtime, name) ((__typeof__(name) *)(runtime)->name)

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* A region, and what to hand to the runtime for it. */
struct start {
    struct gomp_run run;
    gomp_body *body;
    void *data;
};

/* The body tells whose call this is even after a tail call, which the return address does not. */
static void begin_region(struct start *start, gomp_body *body, void *data, unsigned threads)
{
    binding_refresh();
    start->run = (struct gomp_run){.runtime = binding_runtime((uintptr_t)body), .body = body, .data = data};

    const struct gomp_hooks *hooks = binding_hooks();
    gomp_body *recorded = hooks ? hooks->region_begin(&start->run, threads) : NULL;

    start->body = recorded ? recorded : body;
    start->data = recorded ? &start->run : data;
}

static void end_region(struct start *start)
{
    if (start->data == &start->run)
        binding_hooks()->region_end(&start->run);
}

#define WRAP_REGION(name, parameters, ...)                                           \
    WRAPPER(void, name, parameters)                                                  \
    {                                                                                \
        struct start start;                                                          \
                                                                                     \
        begin_region(&start, body, data, threads);                                   \
        REAL(start.run.runtime, name)(start.body, start.data, threads, __VA_ARGS__); \
        end_region(&start);                                                          \
    }

#define WRAP_CHUNKED_LOOP(name)                                                                                      \
    WRAP_REGION(                                                                                                     \
        name,                                                                                                        \
        (gomp_body * body, void *data, unsigned threads, long from, long to, long step, long chunk, unsigned flags), \
        from, to, step, chunk, flags)

#define WRAP_RUNTIME_LOOP(name)                                                                                        \
    WRAP_REGION(name, (gomp_body * body, void *data, unsigned threads, long from, long to, long step, unsigned flags), \
                from, to, step, flags)

WRAP_REGION(GOMP_parallel, (gomp_body * body, void *data, unsigned threads, unsigned flags), flags)
WRAP_REGION(GOMP_parallel_sections, (gomp_body * body, void *data, unsigned threads, unsigned count, unsigned flags),
            count, flags)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_static)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_dynamic)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_guided)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
WRAP_CHUNKED_LOOP(GOMP_parallel_loop_nonmonotonic_guided)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_runtime)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

WRAPPER(unsigned, GOMP_parallel_reductions, (gomp_body * body, void *data, unsigned threads, unsigned flags))
{
    struct start start;

    begin_region(&start, body, data, threads);
    memcpy(&start.run.reductions, data, sizeof start.run.reductions);

    unsigned members = REAL(start.run.runtime, GOMP_parallel_reductions)(start.body, start.data, threads, flags);

    end_region(&start);
    return members;
}

struct barrier {
    const struct gomp_runtime *runtime;
    struct member *member;
};

static struct barrier begin_barrier(uintptr_t caller)
{
    const struct gomp_runtime *runtime = binding_runtime(caller);
    const struct gomp_hooks *hooks = binding_hooks();

    return (struct barrier){runtime, hooks ? hooks->barrier_begin(runtime) : NULL};
}

static void end_barrier(struct barrier barrier)
{
    if (barrier.member)
        binding_hooks()->barrier_end(barrier.member);
}

#define WRAP_BARRIER(name, parameters, ...)             \
    WRAPPER(void, name, parameters)                     \
    {                                                   \
        struct barrier barrier = begin_barrier(CALLER); \
                                                        \
        REAL(barrier.runtime, name)(__VA_ARGS__);       \
        end_barrier(barrier);                           \
    }

#define WRAP_BARRIER_WITH_RESULT(type, name)            \
    WRAPPER(type, name, (void))                         \
    {                                                   \
        struct barrier barrier = begin_barrier(CALLER); \
        type result = REAL(barrier.runtime, name)();    \
                                                        \
        end_barrier(barrier);                           \
        return result;                                  \
    }

WRAP_BARRIER(GOMP_barrier, (void), )
WRAP_BARRIER(GOMP_loop_end, (void), )
WRAP_BARRIER(GOMP_sections_end, (void), )
WRAP_BARRIER(GOMP_single_copy_end, (void *data), data)
WRAP_BARRIER_WITH_RESULT(bool, GOMP_barrier_cancel)
WRAP_BARRIER_WITH_RESULT(bool, GOMP_loop_end_cancel)
WRAP_BARRIER_WITH_RESULT(bool, GOMP_sections_end_cancel)
WRAP_BARRIER_WITH_RESULT(void *, GOMP_single_copy_start)

static gomp_body *task_body(gomp_body *body)
{
    const struct gomp_hooks *hooks = binding_hooks();

    return hooks ? hooks->task_body(body) : body;
}

/* Older compilers pass fewer arguments. The flags tell the runtime which of the last three it may read. */
WRAPPER(void, GOMP_task,
        (gomp_body * body, void *data, void (*copy)(void *, void *), long bytes, long alignment, bool may_defer,
         unsigned flags, void **depend, int priority, void *detach))
{
    const struct gomp_runtime *runtime = binding_runtime((uintptr_t)body);

    REAL(runtime, GOMP_task)(task_body(body), data, copy, bytes, alignment, may_defer, flags, depend, priority, detach);
}

#define WRAP_TASK_LOOP(name, index)                                                                                  \
    WRAPPER(void, name,                                                                                              \
            (gomp_body * body, void *data, void (*copy)(void *, void *), long bytes, long alignment, unsigned flags, \
             unsigned long tasks, int priority, index from, index to, index step))                                   \
    {                                                                                                                \
        const struct gomp_runtime *runtime = binding_runtime((uintptr_t)body);                                       \
                                                                                                                     \
        REAL(runtime, name)(task_body(body), data, copy, bytes, alignment, flags, tasks, priority, from, to, step);  \
    }

WRAP_TASK_LOOP(GOMP_taskloop, long)
WRAP_TASK_LOOP(GOMP_taskloop_ull, unsigned long long)
