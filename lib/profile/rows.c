#include "profile/rows.h"

#include <stdlib.h>
#include <string.h>

#include "text/words.h"

struct draft {
    struct row row;
    const char *name;
    uint128 weight; /* its total, or its children's together if that is more, as it may be across threads */
    uint128 children_weight, key;
    uint32_t parent, first_node, first_child;
    bool within_match, kept;
};

struct builder {
    const struct profile *profile;
    const struct selection *selection;
    const struct profile_node *nodes;
    struct buffer drafts;     /* parents come before their children */
    struct buffer next_nodes; /* uint32_t for each node: the next one of its draft */
    struct buffer order;      /* struct draft * */
    struct map by_key;
};

static struct draft *draft_at(const struct builder *builder, uint32_t index)
{
    return index < BUFFER_COUNT(&builder->drafts, struct draft) ? BUFFER_ITEMS(&builder->drafts, struct draft) + index
                                                                : NULL;
}

/* Recurses no deeper than a path may be. */
static uint32_t draft_for(struct builder *builder, uint32_t path_index)
{
    const struct profile_path *path = profile_path_at(builder->profile, path_index);
    bool flat = builder->selection->flat;
    uint32_t key = flat ? path->site : path_index, index = map_get(&builder->by_key, key);

    if (index != NO_INDEX)
        return index;

    struct draft draft = {
        .row = {.site = path->site, .path = flat ? NO_INDEX : path_index, .depth = flat ? 0 : path->depth},
        .name = profile_site_at(builder->profile, path->site)->name,
        .parent = flat || path->parent == NO_INDEX ? NO_INDEX : draft_for(builder, path->parent),
        .first_node = NO_INDEX,
        .first_child = NO_INDEX,
    };

    index = (uint32_t)BUFFER_COUNT(&builder->drafts, struct draft);
    buffer_append(&builder->drafts, &draft, sizeof draft);
    map_set(&builder->by_key, key, index);
    return index;
}

static bool too_deep(const struct selection *selection, uint32_t depth)
{
    return selection->depth > 0 && depth > selection->depth;
}

static bool sum_nodes(struct builder *builder, size_t node_count)
{
    uint32_t *next = buffer_grow(&builder->next_nodes, node_count * sizeof *next);
    struct adder *adder = calloc(1, sizeof *adder);
    bool flat = builder->selection->flat;
    struct draft *draft;

    for (uint32_t node = 0; next && node < node_count; node++) {
        uint32_t path = builder->nodes[node].path;

        if (flat && too_deep(builder->selection, profile_path_at(builder->profile, path)->depth))
            continue;
        draft = draft_at(builder, draft_for(builder, path));
        if (draft) {
            next[node] = draft->first_node;
            draft->first_node = node;
        }
    }
    for (uint32_t index = 0; next && adder && (draft = draft_at(builder, index)); index++) {
        for (uint32_t node = draft->first_node; node != NO_INDEX; node = next[node])
            adder_add(adder, &builder->nodes[node], flat);
        draft->row.figures = adder_result(adder);
    }
    bool summed = next && adder && !builder->drafts.failed && !builder->by_key.failed;

    free(adder);
    return summed;
}

static uint128 sort_key_of(const struct draft *draft, const struct selection *selection)
{
    const struct figures *figures = &draft->row.figures;
    const uint128 keys[] = {
        [SORT_DEFAULT] = selection->flat ? figures->shown_self_ns : draft->weight,
        [SORT_TOTAL] = draft->weight,
        [SORT_SELF] = figures->shown_self_ns,
        [SORT_COUNT] = (uint128)figures->sums.count + figures->sums.open,
        [SORT_MEAN] = figures->mean_ns,
        [SORT_P50] = figures->p50_ns,
        [SORT_P99] = figures->p99_ns,
        [SORT_MAX] = figures->sums.max_ns,
        [SORT_NAME] = 0,
    };

    return keys[selection->sort];
}

static void weigh_and_filter(struct builder *builder)
{
    const struct selection *selection = builder->selection;
    uint32_t count = (uint32_t)BUFFER_COUNT(&builder->drafts, struct draft);

    for (uint32_t index = 0; index < count; index++) {
        struct draft *draft = draft_at(builder, index);
        const struct draft *parent = draft_at(builder, draft->parent);

        draft->within_match =
            !selection->filter || (parent && parent->within_match) || word_matches(selection->filter, draft->name);
    }
    for (uint32_t index = count; index-- > 0;) {
        struct draft *draft = draft_at(builder, index), *parent = draft_at(builder, draft->parent);

        draft->weight = GREATER(draft->row.figures.shown_total_ns, draft->children_weight);
        draft->key = sort_key_of(draft, selection);
        draft->kept |= draft->within_match;
        if (parent) {
            parent->children_weight += draft->weight;
            parent->kept |= draft->kept;
        }
        if (draft->kept && !too_deep(selection, draft->row.depth))
            buffer_append(&builder->order, &draft, sizeof(struct draft *));
    }
}

/* No row comes before its parent, so any first part of this order is a tree. */
static int by_weight(const void *left, const void *right)
{
    const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;

    return a->weight != b->weight ? ORDER_OF(b->weight, a->weight) : ORDER_OF(a, b);
}

static int by_parent_then_key(const void *left, const void *right)
{
    const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;
    int names;

    if (a->parent != b->parent)
        return ORDER_OF(a->parent, b->parent);
    if (a->key != b->key)
        return ORDER_OF(b->key, a->key);
    names = strcmp(a->name, b->name);
    return names ? names : ORDER_OF(a, b);
}

static void apply_limit(struct builder *builder, struct rows *rows)
{
    size_t count = BUFFER_COUNT(&builder->order, struct draft *), limit = builder->selection->limit;

    if (limit == 0 || count <= limit)
        return;
    buffer_sort(&builder->order, sizeof(struct draft *), builder->selection->flat ? by_parent_then_key : by_weight);
    builder->order.length = limit * sizeof(struct draft *);
    rows->over_limit = count - limit;
}

/* Siblings lie together in the order, starting at `at`. */
static void add_siblings(const struct builder *builder, struct rows *rows, uint32_t at)
{
    struct draft *const *order = BUFFER_ITEMS(&builder->order, struct draft *);

    for (uint32_t first = at;
         at < BUFFER_COUNT(&builder->order, struct draft *) && order[at]->parent == order[first]->parent; at++) {
        buffer_append(&rows->items, &order[at]->row, sizeof order[at]->row);
        add_siblings(builder, rows, order[at]->first_child);
    }
}

static void add_in_order(struct builder *builder, struct rows *rows)
{
    uint32_t first_at_top = NO_INDEX;

    buffer_sort(&builder->order, sizeof(struct draft *), by_parent_then_key);
    for (uint32_t at = (uint32_t)BUFFER_COUNT(&builder->order, struct draft *); at-- > 0;) {
        struct draft *parent = draft_at(builder, BUFFER_ITEMS(&builder->order, struct draft *)[at]->parent);

        *(parent ? &parent->first_child : &first_at_top) = at;
    }
    buffer_reserve(&rows->items, BUFFER_COUNT(&builder->order, struct draft *) * sizeof(struct row));
    add_siblings(builder, rows, first_at_top);
}

int rows_select(struct rows *rows, const struct profile *profile, uint32_t thread, const struct selection *selection)
{
    struct builder builder = {.profile = profile, .selection = selection, .nodes = PROFILE_ITEMS(profile, nodes, node)};
    size_t node_count =
        thread == ALL_THREADS ? PROFILE_COUNT(profile, nodes, node) : profile_thread_at(profile, thread)->node_count;

    *rows = (struct rows){0};
    if (node_count == 0)
        return 0;
    if (thread != ALL_THREADS)
        builder.nodes += profile_thread_at(profile, thread)->first_node;

    bool summed = sum_nodes(&builder, node_count);

    if (summed) {
        weigh_and_filter(&builder);
        apply_limit(&builder, rows);
        add_in_order(&builder, rows);
    }
    bool failed = !summed || builder.order.failed || rows->items.failed;

    buffer_free(&builder.drafts);
    buffer_free(&builder.next_nodes);
    buffer_free(&builder.order);
    map_free(&builder.by_key);
    return failed ? -ENOMEM : 0;
}
