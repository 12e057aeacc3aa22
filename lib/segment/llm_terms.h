/* How an inference engine's figures are named, from the segment to the profile. All of it is stored in files.
 *
 * They hang from paths that no span has. At the top is the model, and under it a path for each measure. The decode
 * steps are filed one level further down, in cells by context and batch size. */
#ifndef LAPSE_SEGMENT_LLM_TERMS_H
#define LAPSE_SEGMENT_LLM_TERMS_H

#include "os/compiler.h"

/* The categories of sites. A measure's line is its enum llm_measure, and a cell's is from llm_cell(). */
#define LLM_MODEL_CATEGORY "inference model"
#define LLM_MEASURE_CATEGORY "inference measure"
#define LLM_CELL_CATEGORY "inference cell"

/* Of the spans in the tree, whose line is the kind of their step. */
#define LLM_SPAN_CATEGORY "inference"

/* A kept gauge of this name goes before each kept step whose time on the CPU is known, at the step's end. */
#define LLM_CPU_GAUGE "CPU time of a step"

enum llm_measure {
    LLM_PREFILL,
    LLM_DECODE,
    LLM_MIXED,
    LLM_WARM_UP,
    LLM_OTHER,
    LLM_KINDS, /* those above are the kinds of step */
    LLM_FIRST_TOKEN = LLM_KINDS,
    LLM_BETWEEN_TOKENS,
    LLM_MEASURES,
};

static inline const char *llm_kind_word(enum llm_measure kind)
{
    static const char *const words[LLM_KINDS] = {"prefill", "decode", "mixed", "warm-up", "other"};

    return words[kind];
}

/* A ledger is a row of sums, for a kind of step or for an operator in it. Its last field is a greatest value. */
#define LEDGER_FIELDS 8
#define LEDGER_MOST (LEDGER_FIELDS - 1)

enum step_field {
    STEP_COUNT,
    STEP_FAILED,
    STEP_UNAWAITED,
    STEP_PROMPT_TOKENS,
    STEP_DECODE_TOKENS,
    STEP_CPU_NS,
    STEP_CPU_KNOWN_NS, /* the time of the steps that gave their time on the CPU */
    STEP_MOST_SEQUENCES,
};

enum operator_field {
    OPERATOR_RUNS,
    OPERATOR_ELAPSED_NS,
    OPERATOR_SLOWEST_NS,
    OPERATOR_WORK_NS,
    OPERATOR_FINISHED,
    OPERATOR_WAITED_NS,  /* one thread alone needs nothing from here on, which lies in another cache line */
    OPERATOR_BLIND_RUNS, /* in which work could not be told from waiting; they add only to the elapsed time */
    OPERATOR_MOST_THREADS,
};

/* Larger batches share this one's cells. */
#define LLM_LARGEST_BATCH 1024U
#define LLM_BANDS 54U

/* Bands of context are 32 tokens wide up to 128, and then half an octave. */
static inline uint32_t llm_band_of(uint32_t context)
{
    if (context < 64)
        return context / 32;

    uint32_t octave = 31 - (uint32_t)__builtin_clz(context);

    return 2 * (octave - 5) + (context >> (octave - 1) & 1);
}

static inline uint64_t llm_band_start(uint32_t band)
{
    return band < 2 ? UINT64_C(32) * band : (uint64_t)(2 + band % 2) << (band / 2 + 4);
}

static inline uint32_t llm_cell(uint32_t context, uint64_t batch)
{
    return (uint32_t)LESSER(batch, LLM_LARGEST_BATCH) * LLM_BANDS + llm_band_of(context);
}

#endif
