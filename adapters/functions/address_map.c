#include "address_map.h"

#include <sys/mman.h>

#define FIRST_ENTRIES 1024

/* A second probe is a branch that the processor gets wrong, so tables are kept sparse. */
#define ENTRIES_FOR_EACH_USED 4

/* Relaxed: only the writer changes what it loads here. */
#define WRITERS(field) atomic_load_explicit(&(field), memory_order_relaxed)

static size_t entries_of(const struct address_table *table)
{
    return table->last_offset / sizeof *table->entries + 1;
}

static void put(struct address_table *table, uintptr_t address, void *value)
{
    bool found;
    struct address_entry *entry = address_table_probe(table, address, &found);

    table->used += !found;
    atomic_store_explicit(&entry->address, address, memory_order_relaxed);
    /* Pairs with the acquire in address_map_get(). */
    atomic_store_explicit(&entry->value, value, memory_order_release);
}

/* The old table stays mapped, since a reader may still be in it. */
static bool replace_table(struct address_map *map, size_t entries)
{
    struct address_table *old = WRITERS(map->table);
    struct address_table *table = mmap(NULL, sizeof *table + entries * sizeof *table->entries, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    if (table == MAP_FAILED)
        return false;
    table->last_offset = (entries - 1) * sizeof *table->entries;
    for (size_t index = 0; old && index < entries_of(old); index++)
        if (WRITERS(old->entries[index].value))
            put(table, WRITERS(old->entries[index].address), WRITERS(old->entries[index].value));
    /* Pairs with the acquire in address_map_get(). */
    atomic_store_explicit(&map->table, table, memory_order_release);
    return true;
}

bool address_map_start(struct address_map *map)
{
    return replace_table(map, FIRST_ENTRIES);
}

void address_map_put(struct address_map *map, uintptr_t address, void *value)
{
    const struct address_table *table = WRITERS(map->table);

    if (table->used * ENTRIES_FOR_EACH_USED < entries_of(table) || replace_table(map, 2 * entries_of(table)))
        put(WRITERS(map->table), address, value);
}

void address_map_forget(struct address_map *map, uintptr_t from, uintptr_t to)
{
    struct address_table *table = WRITERS(map->table);

    /* Relaxed: no thread calls code that has been unloaded. */
    for (struct address_entry *entry = table->entries; entry < table->entries + entries_of(table); entry++)
        if (WRITERS(entry->address) >= from && WRITERS(entry->address) < to)
            atomic_store_explicit(&entry->value, NULL, memory_order_relaxed);
}
