/* The steps, tokens and latencies of each model that an inference engine ran. */
#ifndef LAPSE_PROFILE_INFERENCE_H
#define LAPSE_PROFILE_INFERENCE_H

#include "profile/distribution.h"
#include "profile/figures.h"

struct llm_durations {
    struct figures figures;
    struct distribution distribution;
};

struct llm_steps {
    uint64_t fields[LEDGER_FIELDS]; /* by enum step_field */
    uint64_t tokens;
    double tokens_per_second; /* of the steps' own time */
    double cpu_percent;       /* of the steps that gave their time on the CPU */
};

/* The decode steps in one band of context, or of one batch size. */
struct llm_group {
    uint64_t from, to; /* inclusive */
    double mean_context, tokens_per_second;
    struct figures figures;
};

struct llm_model {
    const char *name;
    uint32_t path;
    uint64_t prompt_tokens, decode_tokens; /* warm-up aside */
    struct llm_steps steps[LLM_KINDS];
    struct llm_durations durations[LLM_MEASURES];
    struct buffer by_batch;   /* struct llm_group, rising */
    struct buffer by_context; /* likewise, of the usual batch size alone, since the batch would hide the trend */
    uint64_t usual_batch;
    bool has_growth, is_flat; /* the second if the growth is within what percentiles can resolve */
    double growth_ns; /* of the median step for each token of context: a line through the bands, weighted by count */
};

/* It points into the profile. */
struct inference {
    struct buffer models; /* struct llm_model, in the order in which they first ran */
};

/* Takes the processes of one run, or all if `run_id` is NULL. Returns 0 or -ENOMEM. Free the result either way. */
int inference_select(struct inference *inference, const struct profile *profile, const uint64_t *run_id);

void inference_free(struct inference *inference);

static inline size_t inference_count(const struct inference *inference)
{
    return BUFFER_COUNT(&inference->models, struct llm_model);
}

static inline struct llm_model *inference_model(const struct inference *inference, size_t index)
{
    return &BUFFER_ITEMS(&inference->models, struct llm_model)[index];
}

/* Which measure `path` is, directly under a model; LLM_MEASURES if none. */
enum llm_measure inference_measure_at(const struct profile *profile, uint32_t path);

/* The kind of step that the spans at `site` are part of, its call or the wait for it; LLM_KINDS if none. */
enum llm_measure inference_kind_of(const struct profile_site *site);

/* What a model did between two readings. */
struct llm_pace {
    double prompt_per_second, decode_per_second; /* of wall time */
    uint64_t decode_steps, decode_mean_ns;
};

/* `earlier` may be NULL. Figures that went down were reset, and count from zero. */
struct llm_pace inference_pace(const struct llm_model *earlier, const struct llm_model *later, uint64_t length_ns);

#endif
