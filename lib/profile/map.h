/* A hash table from 64-bit keys to indexes. Starts zeroed. */
#ifndef LAPSE_PROFILE_MAP_H
#define LAPSE_PROFILE_MAP_H

#include "os/compiler.h"

#define NO_INDEX UINT32_MAX

struct map {
    struct map_slot *slots;
    size_t capacity, count;
    bool failed; /* an entry was lost for want of memory */
};

/* NO_INDEX if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);

void map_set(struct map *map, uint64_t key, uint32_t index);
void map_free(struct map *map);

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#endif
