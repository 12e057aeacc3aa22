/* The functions of include/lapse/llm.h. `llm` is not NULL. */
#ifndef LAPSE_RECORD_LLM_H
#define LAPSE_RECORD_LLM_H

#include <lapse/llm.h>

lapse_llm *llm_new(const char *model);
void llm_free(lapse_llm *llm);
void llm_begin(lapse_llm *llm, const lapse_llm_part *parts, size_t count);
void llm_end(lapse_llm *llm, lapse_llm_outcome outcome, uint64_t cpu_ns);
void llm_wait(lapse_llm *llm);
void llm_ready(lapse_llm *llm);
void llm_add_runs(lapse_llm *llm, const lapse_llm_run *runs, size_t count);

#endif
