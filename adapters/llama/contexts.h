/* What the adapter keeps for each llama.cpp context. As with the context itself, one thread at a time uses it. */
#ifndef LAPSE_LLAMA_CONTEXTS_H
#define LAPSE_LLAMA_CONTEXTS_H

#include "catalogue.h"
#include "sequences.h"

#define BACKENDS 20 /* ggml allows 16 */

struct backend {
    struct ggml_backend *handle;
    const char *name;
    lapse_site *site;
    bool is_cpu, on_host;
};

/* The addresses by which the hooks know a context. */
enum handle {
    HANDLE_CONTEXT,
    HANDLE_MEMORY,
    HANDLE_SCHEDULER,
    HANDLES
};

struct context {
    lapse_llm *llm;
    struct llama_memory *memory;
    struct ggml_scheduler *scheduler;
    size_t place;
    bool warming_up, in_first_run;
    struct ggml_backend *busy_device; /* the last that an unfinished step gave work to */

    /* Of the step that is in its call. */
    struct call {
        uint64_t cpu_ns;
        struct ggml_backend *device;
        bool in_backend, saw_backend, saw_cpu, times_operators;
    } call;

    struct backend backends[BACKENDS];
    struct catalogue catalogue;
    struct sequences sequences;
};

/* The context whose step this thread is in, or NULL. */
extern THREAD_LOCAL struct context *stepping;

/* NULL if there is none. */
struct context *context_find(enum handle handle, const void *address);

/* Makes it on first use. NULL past the limit, or without memory. */
struct context *context_get(struct llama_context *handle);

void context_set_scheduler(struct context *context, struct ggml_scheduler *scheduler);
void context_drop(struct llama_context *handle);

#endif
