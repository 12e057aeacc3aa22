#include "sequences.h"

#include <stdatomic.h>

/* A longer run of tokens that all want output is a text to be scored. */
#define MOST_DRAFTS 64

static uint32_t slot_of(int32_t id)
{
    return (uint32_t)id < SEQUENCES ? (uint32_t)id : SEQUENCES - 1;
}

static bool is_known(const struct sequences *sequences, const struct sequence *sequence)
{
    return sequence->ran_in > sequences->cleared_at;
}

static int64_t implied_position(const struct sequences *sequences, uint32_t slot, struct llama_memory *memory)
{
    const struct sequence *sequence = &sequences->items[slot];

    /* llama.cpp aborts if asked about a sequence that it has no room for, and only the first is sure to exist. */
    if (slot == 0 && memory && real.llama_memory_seq_pos_max)
        return (int64_t)real.llama_memory_seq_pos_max(memory, 0) + 1;
    return is_known(sequences, sequence) ? sequence->next : 0;
}

static void gather_parts(struct sequences *sequences, const struct llama_batch *batch, struct llama_memory *memory)
{
    sequences->count = 0;
    for (int32_t token = 0; token < batch->n_tokens; token++) {
        uint32_t slot = batch->seq_id ? slot_of(batch->seq_id[token][0]) : 0;
        struct sequence *sequence = &sequences->items[slot];

        if (sequence->seen_in != sequences->batches) {
            int64_t position = batch->pos ? batch->pos[token] : implied_position(sequences, slot, memory);

            sequence->seen_in = sequences->batches;
            sequence->part = sequences->count++;
            sequence->outputs = 0;
            sequences->parts[sequence->part] = (lapse_llm_part){slot, position > 0 ? (uint32_t)position : 0, 0, 0};
        }
        sequences->parts[sequence->part].tokens++;
        sequence->outputs += batch->logits ? batch->logits[token] != 0 : token == batch->n_tokens - 1;
        /* A token that several sequences share counts once, and the others go on from it as copies do. */
        for (int32_t other = 1; batch->seq_id && batch->n_seq_id && other < batch->n_seq_id[token]; other++)
            sequences_forget(sequences, batch->seq_id[token][other]);
    }
}

static uint32_t classify(const struct sequences *sequences, const lapse_llm_part *part, bool position_is_implied)
{
    const struct sequence *sequence = &sequences->items[part->sequence];

    /* llama-bench generates from nothing. */
    if (part->position == 0)
        return LAPSE_LLM_FIRST | (part->tokens == 1 && position_is_implied ? 0 : LAPSE_LLM_PROMPT);
    if (!is_known(sequences, sequence))
        return LAPSE_LLM_FIRST | (part->tokens == 1 ? 0 : LAPSE_LLM_PROMPT);
    if (part->position < sequence->least_next || part->position > sequence->next)
        return LAPSE_LLM_FIRST | LAPSE_LLM_PROMPT;

    /* A batch that names no output yields one for each piece of a long prompt, which nobody then reads. */
    bool read = !sequence->yield_is_implied || !real.sees_reads || sequences->read_upto >= sequence->ran_in;
    bool sampled = (sequence->yielded && read) || real.prompts_come_whole;

    if (sampled && part->tokens > 1 && part->tokens <= MOST_DRAFTS && sequence->outputs == part->tokens) {
        NOTE_ONCE("Some decode steps checked drafted tokens. All of those count as decoded, accepted or not.");
        return 0;
    }
    return sampled && part->tokens == 1 ? 0 : LAPSE_LLM_PROMPT;
}

void sequences_split(struct sequences *sequences, const struct llama_batch *batch, struct llama_memory *memory,
                     bool all_prompt)
{
    sequences->batches++;
    sequences->outputs_are_implied = !batch->logits;
    gather_parts(sequences, batch, memory);
    for (lapse_llm_part *part = sequences->parts; part < sequences->parts + sequences->count; part++) {
        part->flags = all_prompt ? LAPSE_LLM_FIRST | LAPSE_LLM_PROMPT : classify(sequences, part, !batch->pos);
        part->flags |= sequences->items[part->sequence].outputs > 0 ? LAPSE_LLM_OUTPUT : 0;
    }
}

void sequences_advance(struct sequences *sequences)
{
    for (const lapse_llm_part *part = sequences->parts; part < sequences->parts + sequences->count; part++) {
        struct sequence *sequence = &sequences->items[part->sequence];

        sequence->ran_in = sequences->batches;
        sequence->next = (int64_t)part->position + part->tokens;
        sequence->least_next = part->flags & LAPSE_LLM_PROMPT ? sequence->next : (int64_t)part->position + 1;
        sequence->yielded = part->flags & LAPSE_LLM_OUTPUT;
        sequence->yield_is_implied = sequences->outputs_are_implied;
    }
}

void sequences_forget(struct sequences *sequences, int32_t id)
{
    sequences->items[slot_of(id)].ran_in = 0;
}

void sequences_shift(struct sequences *sequences, int32_t id, int32_t delta)
{
    sequences->items[slot_of(id)].least_next += delta;
    sequences->items[slot_of(id)].next += delta;
}
