#include "catalogue.h"

#include <errno.h>
#include <stdlib.h>

#include "tensors.h"

/* A step of several pieces repeats its graph, and past this many nodes each is looked up by its hash. */
#define MOST_GUESSES 65536

struct known {
    uint64_t hash; /* 0 for an empty place */
    const lapse_llm_operator *node;
    uint32_t layer;
};

static uint64_t hash_on(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

static struct known *place_of(struct known *table, size_t capacity, uint64_t hash)
{
    size_t at = (hash >> 32) % capacity;

    while (table[at].hash && table[at].hash != hash)
        at = (at + 1) % capacity;
    return &table[at];
}

/* Its node is NULL if it is new. Without memory it is `spare`. */
static struct known *find_known(struct catalogue *catalogue, uint64_t hash, struct known *spare)
{
    if (catalogue->table_count >= catalogue->table_capacity / 2) {
        size_t capacity = 2 * catalogue->table_capacity + 1024;
        struct known *table = catalogue->table_count < LAPSE_MAX_SITES ? calloc(capacity, sizeof *table) : NULL;

        if (!table)
            return spare;
        for (size_t at = 0; at < catalogue->table_capacity; at++)
            if (catalogue->table[at].hash)
                *place_of(table, capacity, catalogue->table[at].hash) = catalogue->table[at];
        free(catalogue->table);
        catalogue->table = table;
        catalogue->table_capacity = capacity;
    }
    struct known *known = place_of(catalogue->table, catalogue->table_capacity, hash | 1);

    catalogue->table_count += !known->hash;
    known->hash = hash | 1;
    return known;
}

static void remember(struct catalogue *catalogue, const struct guess *guess)
{
    struct guesses *guesses = &catalogue->guesses[catalogue->sort];
    size_t place = catalogue->place++;

    if (place == guesses->capacity && place < MOST_GUESSES) {
        struct guess *items = realloc(guesses->items, (2 * place + 1024) * sizeof *items);

        guesses->items = items ? items : guesses->items;
        guesses->capacity = items ? 2 * place + 1024 : place;
    }
    if (place < guesses->capacity && place <= guesses->count) {
        guesses->items[place] = *guess;
        guesses->count += place == guesses->count;
    }
}

static uint32_t layer_before(const struct catalogue *catalogue)
{
    const struct guesses *guesses = &catalogue->guesses[catalogue->sort];

    if (catalogue->place == 0)
        return 0;
    return catalogue->place <= guesses->count ? guesses->items[catalogue->place - 1].layer : catalogue->layer;
}

static const lapse_llm_operator *make_node(const struct description *description, const char *backend, bool launch)
{
    return lapse_llm_operator_get(&(lapse_llm_operator_options){.type = description->type,
                                                                .role = description->role,
                                                                .shape = description->shape,
                                                                .backend = backend,
                                                                .layer = description->layer,
                                                                .flags = launch ? LAPSE_LAUNCH : 0});
}

const lapse_llm_operator *catalogue_look_up(struct catalogue *catalogue, const struct ggml_tensor *tensor, bool fused)
{
    int saved_errno = errno;
    const char *name = real.ggml_get_name(tensor);
    struct guess guess = {.type = real.ggml_op_desc(tensor), .fused = fused};
    uint32_t before = layer_before(catalogue);
    /* A node without a name of its own is known by its layer. */
    uint64_t hash = hash_on(hash_on((uint64_t)before << 32 | catalogue->sort << 1 | fused, guess.type), name);
    struct known spare = {0}, *known = find_known(catalogue, hash, &spare);

    if (!known->node) {
        struct description description = describe_tensor(tensor, before);

        description.type = fused ? "RMS_NORM+MUL" : description.type;
        known->node = make_node(&description, "CPU", false);
        known->layer = description.layer;
    }
    guess.node = known->node;
    guess.layer = catalogue->layer = known->layer;
    memcpy(guess.name, name, sizeof guess.name);
    remember(catalogue, &guess);
    errno = saved_errno;
    return guess.node;
}

const lapse_llm_operator *catalogue_graph(struct catalogue *catalogue, struct ggml_graph *graph, const char *backend,
                                          bool launch)
{
    int saved_errno = errno, nodes = real.ggml_graph_n_nodes(graph);
    uint64_t hash = hash_on((uint64_t)nodes << 32 | catalogue->sort, backend);
    struct known spare = {0};

    if (nodes > 0)
        hash = hash_on(hash_on(hash, real.ggml_get_name(real.ggml_graph_node(graph, 0))),
                       real.ggml_get_name(real.ggml_graph_node(graph, nodes - 1)));

    struct known *known = find_known(catalogue, hash, &spare);

    if (!known->node) {
        struct description description = describe_graph(graph, layer_before(catalogue));

        known->node = make_node(&description, backend, launch);
    }
    errno = saved_errno;
    return known->node;
}

void catalogue_free(struct catalogue *catalogue)
{
    for (size_t sort = 0; sort < SORTS; sort++)
        free(catalogue->guesses[sort].items);
    free(catalogue->table);
}
