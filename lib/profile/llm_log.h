/* Each single step of an inference engine, from a profile's kept spans. */
#ifndef LAPSE_PROFILE_LLM_LOG_H
#define LAPSE_PROFILE_LLM_LOG_H

#include "profile/inference.h"

struct llm_step {
    uint32_t model_path;
    enum llm_measure kind;
    uint64_t end_unix_ns, duration_ns, tokens;
    uint64_t cpu_ns; /* UINT64_MAX if it is unknown */
};

/* Appends the `most` latest steps as struct llm_step, in the order in which they ended. Returns as trace_walk(). */
int llm_log_read(struct buffer *steps, const struct profile *profile, size_t most);

#endif
