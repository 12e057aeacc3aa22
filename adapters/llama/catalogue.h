/* Which operator a node of a context's graphs is. */
#ifndef LAPSE_LLAMA_CATALOGUE_H
#define LAPSE_LLAMA_CATALOGUE_H

#include <lapse/llm.h>

#include "runtime.h"

/* Each has operators of its own, since the shapes differ. */
enum sort {
    SORT_PREFILL,
    SORT_DECODE,
    SORT_MIXED,
    SORTS
};

/* Starts zeroed. */
struct catalogue {
    enum sort sort;
    size_t place;
    uint32_t layer; /* of the latest node that was not guessed */
    /* What stood at each place in the last step of a sort. Graphs are made anew, but seldom differ. */
    struct guesses {
        const lapse_llm_operator **nodes;
        struct guess *items;
        size_t count, capacity;
    } guesses[SORTS];
    struct known *table;
    size_t table_count, table_capacity;
};

static inline void catalogue_begin_step(struct catalogue *catalogue, enum sort sort)
{
    catalogue->sort = sort;
    catalogue->place = 0;
}

/* Call these for the nodes of a step in their order. */

/* Returns the operators of the next `count` nodes and moves past them, if the last step had a graph of this signature
 * there; else NULL. That spares a look at each tensor, which has long left the cache. */
const lapse_llm_operator *const *catalogue_recall(struct catalogue *catalogue, uint64_t signature, size_t count);

/* `signature` is that of its whole graph. */
const lapse_llm_operator *catalogue_node(struct catalogue *catalogue, const struct ggml_tensor *tensor, bool fused,
                                         uint64_t signature);

/* For a graph that a backend computes out of sight. */
const lapse_llm_operator *catalogue_graph(struct catalogue *catalogue, struct ggml_graph *graph, const char *backend,
                                          bool launch);

void catalogue_free(struct catalogue *catalogue);

#endif
