#include "contexts.h"

#include <stdatomic.h>
#include <stdlib.h>

#define MOST_CONTEXTS 1024

THREAD_LOCAL struct context *stepping;

/* A thread that finds its own handle here is ordered after that handle's store by the program itself, which must pass
 * a context from thread to thread safely. The atomics only let it look past the places of other threads. */
static struct place {
    _Atomic(const void *) handles[HANDLES];
    struct context *context;
} places[MOST_CONTEXTS];
static _Atomic size_t places_used;

struct context *context_find(enum handle handle, const void *address)
{
    size_t used = address ? atomic_load(&places_used) : 0;

    for (size_t index = 0; index < used; index++)
        if (atomic_load(&places[index].handles[handle]) == address)
            return places[index].context;
    return NULL;
}

static size_t claim_place(struct llama_context *handle)
{
    size_t index = 0;

    for (const void *none = NULL; index < MOST_CONTEXTS; index++, none = NULL)
        if (atomic_compare_exchange_strong(&places[index].handles[HANDLE_CONTEXT], &none, handle))
            break;
    for (size_t used = atomic_load(&places_used); index < MOST_CONTEXTS && used <= index;)
        atomic_compare_exchange_strong(&places_used, &used, index + 1);
    return index;
}

static lapse_llm *new_llm(const struct llama_context *handle)
{
    char name[128] = "llama.cpp";

    if (real.llama_get_model && real.llama_model_desc)
        real.llama_model_desc(real.llama_get_model(handle), name, sizeof name);
    return lapse_llm_new(name);
}

struct context *context_get(struct llama_context *handle)
{
    struct context *context = context_find(HANDLE_CONTEXT, handle);

    if (context || !handle)
        return context;
    context = calloc(1, sizeof *context);
    if (!context || (context->place = claim_place(handle)) == MOST_CONTEXTS) {
        NOTE_ONCE("Some llama.cpp contexts are not recorded: over 1,024 were alive at once, or memory ran out.");
        free(context);
        return NULL;
    }
    context->llm = new_llm(handle);
    context->memory = real.llama_get_memory ? real.llama_get_memory(handle) : NULL;
    context->in_first_run = real.first_run_is_warm_up;
    places[context->place].context = context;
    atomic_store(&places[context->place].handles[HANDLE_MEMORY], context->memory);
    return context;
}

void context_set_scheduler(struct context *context, struct ggml_scheduler *scheduler)
{
    if (context->scheduler == scheduler)
        return;
    /* Its address may be that of one which another context has since replaced. */
    for (size_t index = 0; index < atomic_load(&places_used); index++)
        atomic_compare_exchange_strong(&places[index].handles[HANDLE_SCHEDULER], &(const void *){scheduler}, NULL);
    context->scheduler = scheduler;
    atomic_store(&places[context->place].handles[HANDLE_SCHEDULER], scheduler);
}

void context_drop(struct llama_context *handle)
{
    struct context *context = context_find(HANDLE_CONTEXT, handle);

    if (!context)
        return;
    for (int which = HANDLES - 1; which >= HANDLE_CONTEXT; which--)
        atomic_store(&places[context->place].handles[which], NULL);
    lapse_llm_free(context->llm);
    catalogue_free(&context->catalogue);
    free(context);
}
