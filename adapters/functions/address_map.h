/* From code addresses to pointers. Any thread may read at any time; writers must take turns. */
#ifndef LAPSE_FUNCTIONS_ADDRESS_MAP_H
#define LAPSE_FUNCTIONS_ADDRESS_MAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "adapter.h"

/* An entry keeps its address for good, and is forgotten by losing its value. */
struct address_entry {
    _Atomic uintptr_t address;
    void *_Atomic value;
};

struct address_table {
    size_t last_offset, used; /* the offset is in bytes, and serves as a mask */
    struct address_entry entries[];
};

struct address_map {
    struct address_table *_Atomic table;
};

static inline struct address_entry *address_table_entry(struct address_table *table, uintptr_t address, size_t probe)
{
    /* The golden ratio in 31 bits, which fit in the instruction. */
    size_t offset = (address * 0x61c88647 >> 16) + probe * sizeof *table->entries;

    return (void *)((char *)table->entries + (offset & table->last_offset));
}

/* Returns the entry for `address`, or the free one where it would go. */
static inline struct address_entry *address_table_probe(struct address_table *table, uintptr_t address, bool *found)
{
    for (size_t probe = 0;; probe++) {
        struct address_entry *entry = address_table_entry(table, address, probe);
        /* Relaxed: the value orders what it points to. */
        uintptr_t held = atomic_load_explicit(&entry->address, memory_order_relaxed);

        *found = held == address;
        if (likely(*found) || held == 0)
            return entry;
    }
}

/* Returns NULL for an address that it does not have. */
static inline void *address_map_get(struct address_map *map, uintptr_t address)
{
    bool found;
    /* Both pair with the releases in address_map.c. */
    struct address_entry *entry =
        address_table_probe(atomic_load_explicit(&map->table, memory_order_acquire), address, &found);

    return likely(found) ? atomic_load_explicit(&entry->value, memory_order_acquire) : NULL;
}

/* The same in one probe, which finds most addresses. It too gives NULL for the others. */
static inline void *address_map_glance(struct address_map *map, uintptr_t address)
{
    /* Ordered as in address_map_get(). */
    struct address_entry *entry =
        address_table_entry(atomic_load_explicit(&map->table, memory_order_acquire), address, 0);
    bool found = atomic_load_explicit(&entry->address, memory_order_relaxed) == address;

    return likely(found) ? atomic_load_explicit(&entry->value, memory_order_acquire) : NULL;
}

/* Returns false without memory. */
bool address_map_start(struct address_map *map);

/* Does nothing without memory. */
void address_map_put(struct address_map *map, uintptr_t address, void *value);

void address_map_forget(struct address_map *map, uintptr_t from, uintptr_t to);

#endif
