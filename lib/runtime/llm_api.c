/* The public functions of include/lapse/llm.h, which pass the call on as those in api.c do. */
#include "runtime/copies.h"
#include "runtime/options.h"

lapse_llm *lapse_llm_new(const char *model)
{
    return active_calls() ? serving_copy()->llm_new(model) : NULL;
}

void lapse_llm_free(lapse_llm *llm)
{
    if (llm)
        serving_copy()->llm_free(llm);
}

void lapse_llm_begin(lapse_llm *llm, const lapse_llm_part *parts, size_t count)
{
    if (llm)
        serving_copy()->llm_begin(llm, parts, count);
}

void lapse_llm_end(lapse_llm *llm, lapse_llm_outcome outcome, uint64_t cpu_ns)
{
    if (llm)
        serving_copy()->llm_end(llm, outcome, cpu_ns);
}

void lapse_llm_wait(lapse_llm *llm)
{
    if (llm)
        serving_copy()->llm_wait(llm);
}

void lapse_llm_ready(lapse_llm *llm)
{
    if (llm)
        serving_copy()->llm_ready(llm);
}

const lapse_llm_operator *lapse_llm_operator_get(const lapse_llm_operator_options *options)
{
    lapse_llm_operator_options whole;

    if (!read_options(&whole, sizeof whole, options, BYTES_THROUGH(lapse_llm_operator_options, flags)))
        lapse_note("The program set an operator option that this liblapse is too old to know, and it was ignored.");

    lapse_site_options site = {.line = whole.layer,
                               .file = whole.shape,
                               .unit = whole.backend,
                               .category = whole.type,
                               .flags = whole.flags & LAPSE_LAUNCH};

    return (const lapse_llm_operator *)lapse_site_get(whole.role ? whole.role : "", &site);
}

void lapse_llm_add_runs(lapse_llm *llm, const lapse_llm_run *runs, size_t count)
{
    if (llm && runs)
        serving_copy()->llm_add_runs(llm, runs, count);
}
