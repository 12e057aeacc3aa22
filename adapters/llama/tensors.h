/* What a node or a graph is called, and what it works on. */
#ifndef LAPSE_LLAMA_TENSORS_H
#define LAPSE_LLAMA_TENSORS_H

#include "runtime.h"

struct description {
    const char *type;
    char role[136], shape[320];
    uint32_t layer; /* its number plus one, or 0 */
};

/* A node that has no name is taken to be in `layer_before`, that of the node before it. */
struct description describe_tensor(const struct ggml_tensor *tensor, uint32_t layer_before);
struct description describe_graph(struct ggml_graph *graph, uint32_t layer_before);

#endif
