/* Which operator a node of a context's graphs is. */
#ifndef LAPSE_LLAMA_CATALOGUE_H
#define LAPSE_LLAMA_CATALOGUE_H

#include <lapse/llm.h>
#include <string.h>

#include "runtime.h"

/* Each has operators of its own, since the shapes differ. */
enum sort {
    SORT_PREFILL,
    SORT_DECODE,
    SORT_MIXED,
    SORTS
};

/* No version of ggml has had less room for a name. */
#define NAME_PREFIX_BYTES 32

/* What stood at one place in the last step of a sort. Graphs are made anew, but seldom differ. */
struct guess {
    const char *type;
    const lapse_llm_operator *node;
    char name[NAME_PREFIX_BYTES];
    uint32_t layer;
    bool fused;
};

/* Starts zeroed. */
struct catalogue {
    enum sort sort;
    size_t place;
    uint32_t layer; /* of the latest node that was not guessed */
    struct guesses {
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

const lapse_llm_operator *catalogue_look_up(struct catalogue *catalogue, const struct ggml_tensor *tensor, bool fused);

/* Call it for the nodes of a step in their order. */
static inline const lapse_llm_operator *catalogue_node(struct catalogue *catalogue, const struct ggml_tensor *tensor,
                                                       bool fused)
{
    const struct guesses *guesses = &catalogue->guesses[catalogue->sort];
    const struct guess *guess = catalogue->place < guesses->count ? &guesses->items[catalogue->place] : NULL;

    if (!guess || guess->fused != fused || guess->type != real.ggml_op_desc(tensor) ||
        memcmp(guess->name, real.ggml_get_name(tensor), NAME_PREFIX_BYTES) != 0)
        return catalogue_look_up(catalogue, tensor, fused);
    catalogue->place++;
    return guess->node;
}

/* For a graph that a backend computes out of sight. */
const lapse_llm_operator *catalogue_graph(struct catalogue *catalogue, struct ggml_graph *graph, const char *backend,
                                          bool launch);

void catalogue_free(struct catalogue *catalogue);

#endif
