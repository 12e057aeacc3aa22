#include "profile/rows.h"

#include <stdlib.h>
#include <string.h>

#include "text/words.h"

#define TABLE_KEYS_PER_NODE 16

/* What it takes to choose and order the row that has the same index. Rows are large, so they move only once. */
struct draft {
    uint128 key;
    const char *name;
    uint32_t parent, first_node, first_child;
    uint32_t place; /* where its row belongs, or NO_INDEX if that is left out */
    bool within_match, kept;
    uint128 weight; /* its total, or its children's together if that is more, as it may be across threads */
};

struct builder {
    const struct profile *profile;
    const struct selection *selection;
    const struct profile_node *nodes;
    struct buffer *rows;      /* struct row, one for each draft until they are put in order */
    struct buffer drafts;     /* parents come before their children */
    struct buffer next_nodes; /* uint32_t for each node: the next one of its draft */
    struct buffer order;      /* struct draft * */
    uint32_t placed;

    /* The draft of each path or site. A table is faster, but too large to clear for a thread that has few nodes. */
    struct buffer table; /* uint32_t: an index plus one */
    struct map by_key;
};

static struct row *row_of(const struct builder *builder, uint32_t index)
{
    return BUFFER_ITEMS(builder->rows, struct row) + index;
}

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
    uint32_t key = flat ? path->site : path_index, *table = BUFFER_ITEMS(&builder->table, uint32_t);
    uint32_t index = table ? table[key] - 1 : map_get(&builder->by_key, key);

    if (index != NO_INDEX)
        return index;

    struct draft draft = {
        .name = profile_site_at(builder->profile, path->site)->name,
        .parent = flat || path->parent == NO_INDEX ? NO_INDEX : draft_for(builder, path->parent),
        .first_node = NO_INDEX,
        .first_child = NO_INDEX,
        .place = NO_INDEX,
    };
    struct row row = {.site = path->site, .path = flat ? NO_INDEX : path_index, .depth = flat ? 0 : path->depth};

    index = (uint32_t)BUFFER_COUNT(&builder->drafts, struct draft);
    buffer_append(&builder->drafts, &draft, sizeof draft);
    buffer_append(builder->rows, &row, sizeof row);
    if (table)
        table[key] = index + 1;
    else
        map_set(&builder->by_key, key, index);
    return index;
}

static void make_room(struct builder *builder, size_t node_count)
{
    size_t keys = builder->selection->flat ? PROFILE_COUNT(builder->profile, sites, site)
                                           : PROFILE_COUNT(builder->profile, paths, path);

    if (keys / TABLE_KEYS_PER_NODE <= node_count)
        buffer_grow(&builder->table, keys * sizeof(uint32_t));
    buffer_reserve(&builder->drafts, LESSER(keys, node_count) * sizeof(struct draft));
    buffer_reserve(builder->rows, LESSER(keys, node_count) * sizeof(struct row));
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
    bool summed = next && adder && !builder->drafts.failed && !builder->rows->failed && !builder->by_key.failed;

    for (uint32_t index = 0; summed && (draft = draft_at(builder, index)); index++) {
        for (uint32_t node = draft->first_node; node != NO_INDEX; node = next[node])
            adder_add(adder, &builder->nodes[node], flat);
        row_of(builder, index)->figures = adder_result(adder);
    }
    free(adder);
    return summed;
}

static uint128 sort_key_of(const struct draft *draft, const struct figures *figures, const struct selection *selection)
{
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
        const struct row *row = row_of(builder, index);

        draft->weight = GREATER(row->figures.shown_total_ns, draft->weight);
        draft->key = sort_key_of(draft, &row->figures, selection);
        draft->kept |= draft->within_match;
        if (parent) {
            parent->weight += draft->weight;
            parent->kept |= draft->kept;
        }
        if (draft->kept && !too_deep(selection, row->depth))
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
static void place_siblings(struct builder *builder, uint32_t at)
{
    struct draft *const *order = BUFFER_ITEMS(&builder->order, struct draft *);

    for (uint32_t first = at;
         at < BUFFER_COUNT(&builder->order, struct draft *) && order[at]->parent == order[first]->parent; at++) {
        order[at]->place = builder->placed++;
        place_siblings(builder, order[at]->first_child);
    }
}

/* Each swap puts one row in its place. */
static void move_rows(struct builder *builder)
{
    struct draft *drafts = BUFFER_ITEMS(&builder->drafts, struct draft);

    for (uint32_t index = 0; index < BUFFER_COUNT(&builder->drafts, struct draft); index++) {
        for (uint32_t place; (place = drafts[index].place) != index && place != NO_INDEX;) {
            struct row displaced = *row_of(builder, place);

            *row_of(builder, place) = *row_of(builder, index);
            *row_of(builder, index) = displaced;
            drafts[index].place = drafts[place].place;
            drafts[place].place = place;
        }
    }
}

static void put_in_order(struct builder *builder)
{
    uint32_t first_at_top = NO_INDEX;

    buffer_sort(&builder->order, sizeof(struct draft *), by_parent_then_key);
    for (uint32_t at = (uint32_t)BUFFER_COUNT(&builder->order, struct draft *); at-- > 0;) {
        struct draft *parent = draft_at(builder, BUFFER_ITEMS(&builder->order, struct draft *)[at]->parent);

        *(parent ? &parent->first_child : &first_at_top) = at;
    }
    place_siblings(builder, first_at_top);
    move_rows(builder);
}

int rows_select(struct rows *rows, const struct profile *profile, uint32_t thread, const struct selection *selection)
{
    struct builder builder = {
        .profile = profile, .selection = selection, .nodes = PROFILE_ITEMS(profile, nodes, node), .rows = &rows->items};
    size_t node_count =
        thread == ALL_THREADS ? PROFILE_COUNT(profile, nodes, node) : profile_thread_at(profile, thread)->node_count;

    *rows = (struct rows){0};
    if (node_count == 0)
        return 0;
    if (thread != ALL_THREADS)
        builder.nodes += profile_thread_at(profile, thread)->first_node;
    make_room(&builder, node_count);

    bool summed = sum_nodes(&builder, node_count);

    if (summed) {
        weigh_and_filter(&builder);
        apply_limit(&builder, rows);
        put_in_order(&builder);
    }
    rows->items.length = builder.placed * sizeof(struct row);

    bool failed = !summed || builder.order.failed;

    buffer_free(&builder.table);
    buffer_free(&builder.drafts);
    buffer_free(&builder.next_nodes);
    buffer_free(&builder.order);
    map_free(&builder.by_key);
    return failed ? -ENOMEM : 0;
}
