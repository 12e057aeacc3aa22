#include "stretches.h"

#include <stdlib.h>
#include <string.h>

#define MOST_STRETCHES ((size_t)1 << 19)

static bool make_room(struct stretches *list, size_t more)
{
    if (list->items && list->count + more <= list->capacity)
        return true;

    size_t capacity = 2 * (list->count + more);
    struct stretch *items = reallocarray(list->items, capacity, sizeof *items);

    if (!items)
        return false;
    list->items = items;
    list->capacity = capacity;
    return true;
}

bool stretches_append(struct stretches *list, struct stretch stretch)
{
    struct stretch *last = list->count > 0 ? &list->items[list->count - 1] : NULL;

    if (last && stretch.begin_ns <= last->end_ns) {
        last->end_ns = stretch.end_ns > last->end_ns ? stretch.end_ns : last->end_ns;
        return true;
    }
    if (!make_room(list, 1))
        return false;
    list->items[list->count++] = stretch;
    return true;
}

size_t stretches_seek(const struct stretches *list, uint64_t ns)
{
    size_t low = 0, high = list->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (list->items[middle].end_ns > ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void forget_until(struct stretches *list, uint64_t ns)
{
    size_t gone = stretches_seek(list, ns);

    list->count -= gone;
    if (gone > 0)
        memmove(list->items, list->items + gone, list->count * sizeof *list->items);
    list->known_from_ns = ns > list->known_from_ns ? ns : list->known_from_ns;
}

void stretches_merge(struct stretches *list, const struct stretches *fresh)
{
    if (fresh->count == 0)
        return;
    if (!make_room(list, fresh->count)) {
        forget_until(list, fresh->items[fresh->count - 1].end_ns);
        return;
    }
    /* From the back, since what is fresh is mostly the latest. */
    for (size_t old = list->count, left = fresh->count; left > 0;) {
        struct stretch *place = &list->items[old + left - 1];
        bool old_is_later = old > 0 && list->items[old - 1].begin_ns > fresh->items[left - 1].begin_ns;

        *place = old_is_later ? list->items[--old] : fresh->items[--left];
    }
    list->count += fresh->count;
    if (list->count > MOST_STRETCHES)
        forget_until(list, list->items[list->count / 2].end_ns);
}
