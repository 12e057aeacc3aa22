#include "profile/map.h"

#include <stdlib.h>

#include "text/hash.h"

struct map_slot {
    uint64_t key;
    uint32_t index_after; /* 0 in an empty slot */
};

static struct map_slot *slot_for(const struct map *map, uint64_t key)
{
    /* Many keys are ids that come in order, so four neighbours share a cache line. */
    size_t at = hash_mix(UINT64_C(0x2545f4914f6cdd1d), key / 4) + key % 4;

    for (;; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];

        if (slot->index_after == 0 || slot->key == key)
            return slot;
    }
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->slots ? slot_for(map, key)->index_after - 1 : NO_INDEX;
}

static bool grow(struct map *map)
{
    struct map larger = *map;

    larger.capacity = GREATER(map->capacity * 2, 64);
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t at = 0; at < map->capacity; at++)
        if (map->slots[at].index_after)
            *slot_for(&larger, map->slots[at].key) = map->slots[at];
    free(map->slots);
    *map = larger;
    return true;
}

void map_set(struct map *map, uint64_t key, uint32_t index)
{
    if (map->count >= map->capacity / 2 && !grow(map)) {
        map->failed = true;
        return;
    }
    struct map_slot *slot = slot_for(map, key);

    map->count += slot->index_after == 0;
    *slot = (struct map_slot){.key = key, .index_after = index + 1};
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
