#include "catalogue.h"

#include <errno.h>
#include <stdlib.h>

#include "tensors.h"

/* A step of several pieces repeats its graph, and past this many nodes each is looked up by its hash. */
#define MOST_GUESSES 65536

/* So few addresses may well be the same in two graphs. */
#define LEAST_RECALLED 16

struct guess {
    uint64_t signature;
    uint32_t layer;
};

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

static void remember(struct catalogue *catalogue, const lapse_llm_operator *node, struct guess guess)
{
    struct guesses *guesses = &catalogue->guesses[catalogue->sort];
    size_t place = catalogue->place++, more = 2 * place + 1024;

    if (place == guesses->capacity && place < MOST_GUESSES) {
        struct guess *items = realloc(guesses->items, more * sizeof *items);
        const lapse_llm_operator **nodes = realloc(guesses->nodes, more * sizeof(const lapse_llm_operator *));

        guesses->items = items ? items : guesses->items;
        guesses->nodes = nodes ? nodes : guesses->nodes;
        guesses->capacity = items && nodes ? more : place;
    }
    if (place < guesses->capacity && place <= guesses->count) {
        guesses->items[place] = guess;
        guesses->nodes[place] = node;
        guesses->count += place == guesses->count;
    }
}

const lapse_llm_operator *const *catalogue_recall(struct catalogue *catalogue, uint64_t signature, size_t count)
{
    const struct guesses *guesses = &catalogue->guesses[catalogue->sort];
    size_t place = catalogue->place;

    signature += place;
    if (count < LEAST_RECALLED || place + count > guesses->count || guesses->items[place].signature != signature ||
        guesses->items[place + count - 1].signature != signature + count - 1)
        return NULL;
    catalogue->place += count;
    return guesses->nodes + place;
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

const lapse_llm_operator *catalogue_node(struct catalogue *catalogue, const struct ggml_tensor *tensor, bool fused,
                                         uint64_t signature)
{
    int saved_errno = errno;
    const char *name = real.ggml_get_name(tensor);
    uint32_t before = layer_before(catalogue);
    /* A node without a name of its own is known by its layer. */
    uint64_t hash =
        hash_on(hash_on((uint64_t)before << 32 | catalogue->sort << 1 | fused, real.ggml_op_desc(tensor)), name);
    struct known spare = {0}, *known = find_known(catalogue, hash, &spare);

    if (!known->node) {
        struct description description = describe_tensor(tensor, before);

        description.type = fused ? "RMS_NORM+MUL" : description.type;
        known->node = make_node(&description, "CPU", false);
        known->layer = description.layer;
    }
    catalogue->layer = known->layer;
    remember(catalogue, known->node, (struct guess){signature + catalogue->place, known->layer});
    errno = saved_errno;
    return known->node;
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
    for (size_t sort = 0; sort < SORTS; sort++) {
        free(catalogue->guesses[sort].items);
        free(catalogue->guesses[sort].nodes);
    }
    free(catalogue->table);
}
