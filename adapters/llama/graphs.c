#include "graphs.h"

#include <stdatomic.h>
#include <string.h>

#include "contexts.h"
#include "nodes.h"

int hook_ggml_backend_sched_graph_compute_async(struct ggml_scheduler *scheduler, struct ggml_graph *graph)
{
    if (stepping)
        context_set_scheduler(stepping, scheduler);
    else
        NOTE_ONCE("Some ggml graphs ran outside any step that lapse could see, and are not timed: an image encoder, or "
                  "llama_decode called through dlsym in a build that hides its C++ methods.");
    return real.ggml_backend_sched_graph_compute_async(scheduler, graph);
}

static void end_wait(struct context **waiting)
{
    struct context *context = *waiting;

    lapse_llm_ready(context->llm);
    context->busy_device = NULL;
    if (context != stepping)
        context->sequences.read_upto = context->sequences.batches;
}

/* A step that waits before it has launched anything is waiting for the one before it. */
static bool waits_for_earlier_step(const struct context *context)
{
    return context->busy_device && !context->call.device;
}

void hook_ggml_backend_sched_synchronize(struct ggml_scheduler *scheduler)
{
    struct context *context = context_find(HANDLE_SCHEDULER, scheduler);

    if (!context || (context == stepping && !waits_for_earlier_step(context))) {
        real.ggml_backend_sched_synchronize(scheduler);
        return;
    }
    __attribute__((cleanup(end_wait))) struct context *waiting = context;

    if (waiting->busy_device)
        lapse_llm_wait(waiting->llm);
    real.ggml_backend_sched_synchronize(scheduler);
}

void hook_ggml_backend_synchronize(struct ggml_backend *backend)
{
    if (!stepping || backend != stepping->busy_device || !waits_for_earlier_step(stepping)) {
        real.ggml_backend_synchronize(backend);
        return;
    }
    __attribute__((cleanup(end_wait))) struct context *waiting = stepping;

    lapse_llm_wait(waiting->llm);
    real.ggml_backend_synchronize(backend);
}

static void describe_backend(struct backend *backend, struct ggml_backend *handle)
{
    static const char *const host_libraries[] = {"BLAS", "AMX", "ZenDNN"};

    backend->handle = handle;
    backend->name = handle ? real.ggml_backend_name(handle) : "CPU";
    backend->on_host = backend->is_cpu = strcmp(backend->name, "CPU") == 0;
    for (size_t index = 0; index < sizeof host_libraries / sizeof *host_libraries; index++)
        backend->on_host |= strcmp(backend->name, host_libraries[index]) == 0;
    backend->site =
        lapse_site_get(backend->name, &(lapse_site_options){.kind = backend->on_host ? LAPSE_COMPUTE : LAPSE_GPU,
                                                            .category = "ggml backend",
                                                            .flags = backend->on_host ? 0 : LAPSE_LAUNCH});
}

/* `handle` is NULL for the CPU, where it was not seen. */
static const struct backend *backend_of(struct context *context, struct ggml_backend *handle)
{
    struct backend *backend = context->backends;

    while (backend < context->backends + BACKENDS - 1 && backend->site && backend->handle != handle)
        backend++;
    if (!backend->site || backend->handle != handle)
        describe_backend(backend, handle);
    return backend;
}

struct visit {
    struct context *context;
    const struct backend *backend;
    struct ggml_graph *graph;
    lapse_scope scope;
    uint64_t begin_ns;
};

static struct visit begin_visit(struct context *context, struct ggml_backend *handle, struct ggml_graph *graph)
{
    struct visit visit = {context, backend_of(context, handle), graph, 0, 0};

    context->call.in_backend = true;
    if (!visit.backend->on_host)
        context->call.device = handle;
    /* The step has its time on the CPU already, and a span is dear when the caches are cold. */
    visit.scope = visit.backend->is_cpu ? 0 : lapse_scope_begin(visit.backend->site);
    visit.begin_ns = lapse_now_ns();
    return visit;
}

static void end_visit(struct visit *visit)
{
    struct context *context = visit->context;
    const struct backend *backend = visit->backend;
    uint64_t ns = lapse_now_ns() - visit->begin_ns;

    if (visit->scope)
        lapse_scope_end(visit->scope);
    context->call.in_backend = false;
    context->call.cpu_ns += backend->on_host ? ns : 0;
    if (context->call.times_operators && !(backend->is_cpu && real.times_nodes)) {
        lapse_llm_run run = {catalogue_graph(&context->catalogue, visit->graph, backend->name, !backend->on_host), ns,
                             NULL, 0};

        lapse_llm_add_runs(context->llm, &run, 1);
    }
}

#define VISIT(handle, graph) \
    __attribute__((cleanup(end_visit))) struct visit visit = begin_visit(stepping, handle, graph)

/* The spare words are for a version that has added parameters. */
int hook_ggml_backend_graph_compute_async(struct ggml_backend *backend, struct ggml_graph *graph, void *w2, void *w3)
{
    if (!stepping || stepping->call.in_backend || !real.ggml_backend_name)
        return real.ggml_backend_graph_compute_async(backend, graph, w2, w3);

    VISIT(backend, graph);
    visit.context->call.saw_backend = true;
    return real.ggml_backend_graph_compute_async(backend, graph, w2, w3);
}

static int compute(struct context *context, struct ggml_graph *graph, void *plan)
{
    if (context->call.times_operators && real.times_nodes)
        return nodes_compute(context->llm, &context->catalogue, graph, plan);
    return real.ggml_graph_compute(graph, plan);
}

int hook_ggml_graph_compute(struct ggml_graph *graph, void *plan)
{
    if (!stepping)
        return real.ggml_graph_compute(graph, plan);
    if (stepping->call.in_backend)
        return compute(stepping, graph, plan);
    NOTE_ONCE("This build of ggml hides its calls to backends. Work on BLAS or a GPU is in the time of each step, but "
              "not in its time on the CPU, nor among its operators.");

    VISIT(NULL, graph);
    visit.context->call.saw_cpu = true;
    return compute(visit.context, graph, plan);
}
