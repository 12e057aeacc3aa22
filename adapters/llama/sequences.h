/* Telling prompt from generated tokens, by where each sequence of a context has got to. docs/llama.md has the rules. */
#ifndef LAPSE_LLAMA_SEQUENCES_H
#define LAPSE_LLAMA_SEQUENCES_H

#include <lapse/llm.h>

#include "runtime.h"

/* llama.cpp allows 256. Higher ids share the last. */
#define SEQUENCES 1024

/* Starts zeroed. */
struct sequences {
    uint64_t batches;   /* how many it has been shown */
    uint64_t read_upto; /* the program has taken the results of so many */
    uint64_t cleared_at;
    uint32_t count; /* of the parts of the latest batch */
    bool outputs_are_implied;
    struct sequence {
        uint64_t seen_in, ran_in; /* numbers of batches */
        int64_t least_next, next; /* where it may go on: a range, after drafts that may be rejected */
        uint32_t part, outputs;
        bool yielded, yield_is_implied;
    } items[SEQUENCES];
    lapse_llm_part parts[SEQUENCES];
};

/* Sets `parts` and `count`. `memory` may be NULL. With `all_prompt`, no token is taken for a generated one. */
void sequences_split(struct sequences *sequences, const struct llama_batch *batch, struct llama_memory *memory,
                     bool all_prompt);

/* Moves each sequence past its part, once the step has succeeded. */
void sequences_advance(struct sequences *sequences);

void sequences_forget(struct sequences *sequences, int32_t id);
void sequences_shift(struct sequences *sequences, int32_t id, int32_t delta);

static inline void sequences_clear(struct sequences *sequences)
{
    sequences->cleared_at = sequences->batches;
}

#endif
