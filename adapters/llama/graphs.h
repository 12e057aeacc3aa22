/* The hooks on ggml's backends: who computes a step, for how long, and when the program has its results. */
#ifndef LAPSE_LLAMA_GRAPHS_H
#define LAPSE_LLAMA_GRAPHS_H

#include "runtime.h"

DECLARE_HOOK(ggml_backend_sched_graph_compute_async);
DECLARE_HOOK(ggml_backend_sched_synchronize);
DECLARE_HOOK(ggml_backend_graph_compute_async);
DECLARE_HOOK(ggml_backend_synchronize);
DECLARE_HOOK(ggml_graph_compute);

#endif
