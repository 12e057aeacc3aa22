#include "steps.h"

#include <errno.h>

#include "contexts.h"

struct step {
    struct context *context; /* NULL if it is not recorded, or lies within another */
    int result;
};

/* The server finds out what the model's memory can do by decoding two null tokens. */
static bool is_probe(const struct llama_batch *batch, const lapse_llm_part *part)
{
    return batch->n_tokens == 2 && batch->token && !batch->token[0] && !batch->token[1] && part->position == 0;
}

static enum sort sort_of(const struct sequences *sequences)
{
    uint32_t prompts = 0;

    for (uint32_t index = 0; index < sequences->count; index++)
        prompts += sequences->parts[index].flags & LAPSE_LLM_PROMPT;
    return prompts == 0 ? SORT_DECODE : prompts == sequences->count ? SORT_PREFILL : SORT_MIXED;
}

static struct step begin_step(struct llama_context *handle, const struct llama_batch *batch, bool encodes)
{
    int saved_errno = errno;
    struct context *context = stepping ? NULL : context_get(handle);

    errno = saved_errno;
    if (!context)
        return (struct step){0};

    struct sequences *sequences = &context->sequences;
    bool set_aside = context->warming_up || context->in_first_run;

    if (real.knows_batches) {
        /* A model with no memory, such as one for embeddings, generates nothing. */
        sequences_split(sequences, batch, context->memory, encodes || (real.llama_get_memory && !context->memory));
        set_aside |= sequences->count == 1 && is_probe(batch, sequences->parts);
    } else {
        sequences->batches++;
        sequences->count = set_aside;
    }
    if (set_aside)
        sequences->parts[0].flags |= LAPSE_LLM_WARM_UP;
    context->call = (struct call){.times_operators = real.times_operators && !set_aside};
    if (context->call.times_operators)
        catalogue_begin_step(&context->catalogue, sort_of(sequences));
    stepping = context;
    lapse_llm_begin(context->llm, sequences->parts, sequences->count);
    return (struct step){context, -1};
}

/* Also runs when an exception passes, which leaves the result a failure. */
static void end_step(struct step *step)
{
    struct context *context = step->context;

    if (!context)
        return;

    const struct call *call = &context->call;
    /* Unless every backend was seen to be the host's, only the program's own wait tells when the step is over. */
    bool running = real.sees_reads && (call->device || !call->saw_backend);
    lapse_llm_outcome done = real.sees_reads ? LAPSE_LLM_COMPUTED : LAPSE_LLM_READY;

    lapse_llm_end(context->llm,
                  step->result != 0 ? LAPSE_LLM_FAILED
                  : running         ? LAPSE_LLM_RUNNING
                                    : done,
                  call->saw_backend || call->saw_cpu ? call->cpu_ns : LAPSE_LLM_UNKNOWN);
    stepping = NULL;
    if (step->result == 0) {
        context->busy_device = call->device;
        sequences_advance(&context->sequences);
    }
}

#define STEP(handle, batch, encodes) \
    __attribute__((cleanup(end_step))) struct step step = begin_step(handle, batch, encodes)

int32_t hook_llama_decode(struct llama_context *handle, BATCH_PARAMETERS)
{
    STEP(handle, BATCH_ADDRESS, false);
    return step.result = real.llama_decode(handle, BATCH_ARGUMENTS);
}

int32_t hook_llama_encode(struct llama_context *handle, BATCH_PARAMETERS)
{
    STEP(handle, BATCH_ADDRESS, true);
    return step.result = real.llama_encode(handle, BATCH_ARGUMENTS);
}

int hook_decode_method(struct llama_context *handle, const struct llama_batch *batch)
{
    if (stepping)
        return real.decode_method(handle, batch);

    STEP(handle, batch, false);
    return step.result = real.decode_method(handle, batch);
}

int hook_encode_method(struct llama_context *handle, const struct llama_batch *batch)
{
    STEP(handle, batch, true);
    return step.result = real.encode_method(handle, batch);
}

static void set_warm_up(struct llama_context *handle, bool on)
{
    struct context *context = context_get(handle);

    if (context)
        context->warming_up = on;
}

void hook_llama_set_warmup(struct llama_context *handle, bool on)
{
    set_warm_up(handle, on);
    real.llama_set_warmup(handle, on);
}

void hook_warmup_method(struct llama_context *handle, bool on)
{
    set_warm_up(handle, on);
    real.warmup_method(handle, on);
}

void hook_llama_free(struct llama_context *handle)
{
    context_drop(handle);
    real.llama_free(handle);
}

void hook_destructor(struct llama_context *handle)
{
    context_drop(handle);
    real.destructor(handle);
}

static void clear(struct context *context)
{
    if (!context)
        return;
    sequences_clear(&context->sequences);
    context->in_first_run &= context->sequences.batches == 0;
}

void hook_llama_memory_clear(struct llama_memory *memory, bool data)
{
    clear(context_find(HANDLE_MEMORY, memory));
    real.llama_memory_clear(memory, data);
}

void hook_older_clear(struct llama_context *handle)
{
    clear(context_find(HANDLE_CONTEXT, handle));
    real.older_clear(handle);
}

void hook_llama_memory_seq_cp(struct llama_memory *memory, int32_t from, int32_t to, int32_t first, int32_t end)
{
    struct context *context = context_find(HANDLE_MEMORY, memory);

    if (context && from != to)
        sequences_forget(&context->sequences, to);
    real.llama_memory_seq_cp(memory, from, to, first, end);
}

void hook_llama_memory_seq_add(struct llama_memory *memory, int32_t id, int32_t first, int32_t end, int32_t delta)
{
    struct context *context = context_find(HANDLE_MEMORY, memory);

    if (context)
        sequences_shift(&context->sequences, id, delta);
    real.llama_memory_seq_add(memory, id, first, end, delta);
}
