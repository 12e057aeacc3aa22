/* Visiting the items of an array in groups that share a key. */
#ifndef LAPSE_PROFILE_ORDER_H
#define LAPSE_PROFILE_ORDER_H

#include "os/buffer.h"

struct order_item {
    uint64_t key;
    size_t index;
};

struct order_group {
    const struct order_item *items;
    size_t count;
};

static inline void order_add(struct buffer *order, uint64_t key, size_t index)
{
    buffer_append(order, &(struct order_item){key, index}, sizeof(struct order_item));
}

static inline int order_compare(const void *left, const void *right)
{
    const struct order_item *a = left, *b = right;

    return a->key != b->key ? ORDER_OF(a->key, b->key) : ORDER_OF(a->index, b->index);
}

/* Moves `group`, which starts zeroed, to the next key. After the last it empties `order` and returns false. */
static inline bool order_next(struct buffer *order, struct order_group *group)
{
    const struct order_item *items = BUFFER_ITEMS(order, struct order_item);
    size_t count = BUFFER_COUNT(order, struct order_item), first = 0, end;

    if (group->items)
        first = (size_t)(group->items - items) + group->count;
    else
        buffer_sort(order, sizeof *items, order_compare);
    if (first == count) {
        order->length = 0;
        return false;
    }
    for (end = first + 1; end < count && items[end].key == items[first].key;)
        end++;
    *group = (struct order_group){items + first, end - first};
    return true;
}

#endif
