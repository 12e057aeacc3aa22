/* Timing each node of a graph on each of ggml's threads. They only log ticks; the caller's thread sums them after. */
#ifndef LAPSE_LLAMA_NODES_H
#define LAPSE_LLAMA_NODES_H

#include "catalogue.h"

void nodes_start(bool on_system_clock);

/* ggml_graph_compute(), with its nodes added to the step that `llm` is in. */
int nodes_compute(lapse_llm *llm, struct catalogue *catalogue, struct ggml_graph *graph, void *plan);

DECLARE_HOOK(ggml_cpu_extra_compute_forward);
DECLARE_HOOK(fused_norm);
DECLARE_HOOK(ggml_barrier);
DECLARE_HOOK(gomp_barrier);
DECLARE_HOOK(kmpc_barrier);

#endif
