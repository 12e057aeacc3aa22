#include "tensors.h"

#include <lapse/lapse.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define DIMENSIONS 4
#define MOST_TYPES 64
#define DIGITS "0123456789"

/* As ggml has had it since late in 2024. Read only where has_known_layout(). */
struct ggml_tensor {
    int type;
    void *buffer;
    int64_t sizes[DIMENSIONS];
    size_t strides[DIMENSIONS];
    int op;
    int32_t op_params[16], flags;
    const struct ggml_tensor *sources[10], *view_source;
    size_t view_offset;
    void *data;
    char name[64];
};

/* The name is the last field that we use, so a change to any before it is most unlikely to leave it in place. */
static bool has_known_layout(const struct ggml_tensor *tensor)
{
    uint64_t elements = 1;

    if (!real.ggml_type_name || !real.ggml_nelements || real.ggml_get_name(tensor) != tensor->name)
        return false;
    for (size_t axis = 0; axis < DIMENSIONS; axis++)
        elements *= (uint64_t)tensor->sizes[axis];
    return elements == (uint64_t)real.ggml_nelements(tensor) && tensor->type >= 0 && tensor->type < MOST_TYPES;
}

static void add_shape(struct description *description, const char *before, const struct ggml_tensor *tensor)
{
    char *shape = description->shape;
    size_t axes = DIMENSIONS;

    while (axes > 2 && tensor->sizes[axes - 1] == 1)
        axes--;
    snprintf(shape + strlen(shape), sizeof description->shape - strlen(shape), "%s%s", *shape ? before : "",
             real.ggml_type_name(tensor->type));
    for (size_t axis = 0; axis < axes; axis++)
        snprintf(shape + strlen(shape), sizeof description->shape - strlen(shape), "%c%lld%s", axis ? ',' : '[',
                 (long long)tensor->sizes[axis], axis + 1 == axes ? "]" : "");
}

/* Takes the number off the end of `role`, if `mark` comes before it. */
static bool cut_number(char *role, const char *mark, uint32_t *number_after)
{
    char *digits = role + strlen(role);

    while (digits > role && strchr(DIGITS, digits[-1]))
        digits--;
    if (!*digits || (size_t)(digits - role) < strlen(mark) || strncmp(digits - strlen(mark), mark, strlen(mark)) != 0)
        return false;
    *number_after = (uint32_t)strtoul(digits, NULL, 10) + 1;
    *(digits - strlen(mark)) = '\0';
    return true;
}

/* Names are like "ffn_up-3", "cache_k_l3 (view)" and "result_output"; ggml calls the rest "node_22". */
static void read_name(struct description *description, const char *name)
{
    uint32_t ignored;

    snprintf(description->role, sizeof description->role, "%.*s", (int)strcspn(name, " "), name);
    if (strncmp(name, "node_", strlen("node_")) == 0 || strncmp(name, "leaf_", strlen("leaf_")) == 0)
        description->role[cut_number(description->role, "_", &ignored) ? 0 : strlen(description->role)] = '\0';
    if (*description->role && !cut_number(description->role, "-", &description->layer) &&
        !cut_number(description->role, "_l", &description->layer))
        description->layer = 0;
}

/* Weights are like "blk.3.attn_output.weight". */
static void name_by_weight(struct description *description, const char *weight)
{
    char *role = NULL;
    unsigned long layer =
        strncmp(weight, "blk.", strlen("blk.")) == 0 ? strtoul(weight + strlen("blk."), &role, 10) : 0;

    if (role && *role++ == '.') {
        snprintf(description->role, sizeof description->role, "%.*s", (int)strcspn(role, "."), role);
        description->layer = (uint32_t)layer + 1;
    }
}

struct description describe_tensor(const struct ggml_tensor *tensor, uint32_t layer_before)
{
    struct description description = {.type = real.ggml_op_desc(tensor), .layer = layer_before};

    read_name(&description, real.ggml_get_name(tensor));
    if (!has_known_layout(tensor)) {
        NOTE_ONCE("This version of ggml lays out its tensors in a way that lapse does not know, so operators have no "
                  "shapes.");
        return description;
    }
    for (size_t index = 0; index < 2; index++)
        if (tensor->sources[index] && has_known_layout(tensor->sources[index]))
            add_shape(&description, " ", tensor->sources[index]);
    add_shape(&description, " -> ", tensor);
    if (!*description.role && tensor->sources[0])
        name_by_weight(&description, real.ggml_get_name(tensor->sources[0]));
    return description;
}

static bool only_views(const struct ggml_tensor *tensor)
{
    static const char *const types[] = {"NONE", "VIEW", "RESHAPE", "PERMUTE", "TRANSPOSE"};

    for (size_t index = 0; index < sizeof types / sizeof *types; index++)
        if (strcmp(real.ggml_op_desc(tensor), types[index]) == 0)
            return true;
    return false;
}

struct description describe_graph(struct ggml_graph *graph, uint32_t layer_before)
{
    struct description whole = {.type = "graph"}, last = {.layer = layer_before};
    int nodes = 0;

    for (int index = 0; index < real.ggml_graph_n_nodes(graph); index++) {
        if (only_views(real.ggml_graph_node(graph, index)))
            continue;
        last = describe_tensor(real.ggml_graph_node(graph, index), last.layer);
        if (nodes++ == 0)
            whole = last;
        whole.type = strcmp(whole.type, last.type) == 0 ? whole.type : "graph";
        whole.layer = whole.layer == last.layer ? whole.layer : 0;
    }
    if (nodes > 1) {
        size_t length = strlen(whole.role);

        snprintf(whole.role + length, sizeof whole.role - length, "..%.64s", last.role);
        snprintf(whole.shape, sizeof whole.shape, "%d nodes", nodes);
    }
    return whole;
}
