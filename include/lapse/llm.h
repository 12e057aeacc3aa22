/* Tokens and operators of an inference engine. The rules at the top of lapse/lapse.h hold here too.
 *
 *     lapse_llm_begin(llm, &(lapse_llm_part){.position = at, .tokens = 1, .flags = LAPSE_LLM_OUTPUT}, 1);
 *     forward(token, at);
 *     lapse_llm_end(llm, LAPSE_LLM_READY, cpu_ns);
 *
 * One thread at a time may use a lapse_llm. Every call accepts NULL for it, and none is for signal handlers. */
#ifndef LAPSE_LLM_H
#define LAPSE_LLM_H

#include <lapse/lapse.h>

#define LAPSE_LLM_MAX_SEQUENCES 4096U /* higher ones count in steps and tokens, but have no latencies */
#define LAPSE_LLM_UNKNOWN UINT64_MAX

#ifdef __cplusplus
extern "C" {
#endif

/* One context of an engine: what runs one step after another. */
typedef struct lapse_llm lapse_llm;

/* Returns NULL while not recording, or without memory. Reports add up the contexts that have one `model` name. */
LAPSE_API lapse_llm *lapse_llm_new(const char *model);

/* A step that is still running on a device is counted as never awaited. */
LAPSE_API void lapse_llm_free(lapse_llm *llm);

/* Part flags. */
#define LAPSE_LLM_PROMPT 1U  /* the tokens were given, not generated */
#define LAPSE_LLM_OUTPUT 2U  /* the step yields this sequence's next token */
#define LAPSE_LLM_FIRST 4U   /* a new request begins here: it follows nothing that the sequence did before */
#define LAPSE_LLM_WARM_UP 8U /* the whole step is set aside */

/* What one step does for one sequence. */
typedef struct lapse_llm_part {
    uint32_t sequence; /* a slot from 0, which later requests may use again */
    uint32_t position; /* of its first token: how much context lies before it */
    uint32_t tokens;
    uint32_t flags;
} lapse_llm_part;

/* Begins a step, and a scope called "prefill", "decode", "mixed" or "warm-up", or "other step" if it has no parts. */
LAPSE_API void lapse_llm_begin(lapse_llm *llm, const lapse_llm_part *parts, size_t count);

typedef enum lapse_llm_outcome {
    LAPSE_LLM_READY,    /* the step is over, and its results are handed on */
    LAPSE_LLM_COMPUTED, /* the step is over; lapse_llm_ready() will tell if anyone takes its results */
    LAPSE_LLM_RUNNING,  /* the step lasts until lapse_llm_ready() */
    LAPSE_LLM_FAILED    /* it counts as a failure, and in nothing else */
} lapse_llm_outcome;

/* Ends the scope, on the thread that began it. `cpu_ns` is how much of its wall time went to computing on the host, or
 * LAPSE_LLM_UNKNOWN. If an earlier step is still running, that one counts as never awaited, and only to its own end. */
LAPSE_API void lapse_llm_end(lapse_llm *llm, lapse_llm_outcome outcome, uint64_t cpu_ns);

/* Says that this thread now waits for the running step, which shows as a scope until it calls lapse_llm_ready(). */
LAPSE_API void lapse_llm_wait(lapse_llm *llm);

/* Says that the results of every ended step are at hand. Inside a later step, that one's time starts again here. */
LAPSE_API void lapse_llm_ready(lapse_llm *llm);

/* ---- Operators ---- */

/* A node of the model's graph. It lasts as long as the process, and counts towards LAPSE_MAX_SITES. */
typedef struct lapse_llm_operator lapse_llm_operator;

typedef struct lapse_llm_operator_options {
    size_t size;
    const char *type;    /* such as "MUL_MAT" */
    const char *role;    /* such as "ffn_up" */
    const char *shape;   /* any text about its operands */
    const char *backend; /* such as "CPU" */
    uint32_t layer;      /* its number plus one; 0 outside the layers */
    uint32_t flags;      /* LAPSE_LAUNCH */
} lapse_llm_operator_options;

/* Never returns NULL. Hashes the texts, so keep the result. */
LAPSE_API const lapse_llm_operator *lapse_llm_operator_get(const lapse_llm_operator_options *options);

typedef struct lapse_llm_run {
    const lapse_llm_operator *node;
    uint64_t elapsed_ns;
    /* Each thread's time at work, or UINT64_MAX if it did not finish. The rest of the elapsed time it waited.
     * NULL if work cannot be told from waiting. */
    const uint64_t *work_ns;
    uint64_t threads; /* 0 if they are out of sight, as in a call to a library */
} lapse_llm_run;

/* Adds runs of operators to the step that has begun and not ended. */
LAPSE_API void lapse_llm_add_runs(lapse_llm *llm, const lapse_llm_run *runs, size_t count);

#ifdef LAPSE_DISABLE
LAPSE_API lapse_llm *lapse_llm_new(const char *model)
{
    (void)model;
    return LAPSE_IMPL_NULL;
}

LAPSE_API void lapse_llm_free(lapse_llm *llm)
{
    (void)llm;
}

LAPSE_API void lapse_llm_begin(lapse_llm *llm, const lapse_llm_part *parts, size_t count)
{
    (void)llm, (void)parts, (void)count;
}

LAPSE_API void lapse_llm_end(lapse_llm *llm, lapse_llm_outcome outcome, uint64_t cpu_ns)
{
    (void)llm, (void)outcome, (void)cpu_ns;
}

LAPSE_API void lapse_llm_wait(lapse_llm *llm)
{
    (void)llm;
}

LAPSE_API void lapse_llm_ready(lapse_llm *llm)
{
    (void)llm;
}

LAPSE_API const lapse_llm_operator *lapse_llm_operator_get(const lapse_llm_operator_options *options)
{
    (void)options;
    return LAPSE_IMPL_NULL;
}

LAPSE_API void lapse_llm_add_runs(lapse_llm *llm, const lapse_llm_run *runs, size_t count)
{
    (void)llm, (void)runs, (void)count;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
