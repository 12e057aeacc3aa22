/* The dynamic symbols and relocations of a loaded object, read from memory with no lock and no allocation. */
#ifndef LAPSE_SYMBOLS_DYNAMIC_H
#define LAPSE_SYMBOLS_DYNAMIC_H

#include "objects.h"

struct relocations {
    const ElfW(Rela) * first;
    size_t count;
};

/* Whatever the object lacks is zero. */
struct dynamic {
    uintptr_t bias;
    const ElfW(Sym) * symbols;
    const char *names;
    const struct gnu_hash *gnu_hash;
    const uint32_t *old_hash;
    struct relocations of_calls, of_data;
};

/* A word in which the loader puts the address of a symbol. */
struct slot {
    const char *name;
    uintptr_t *word;
    bool is_for_calls; /* only calls go through it, and it may not be bound yet */
};

struct dynamic dynamic_of(const struct object *object);

bool dynamic_defines(const struct dynamic *dynamic, const char *name);

/* A weak need is a symbol that the object does without if nothing defines it.
 * These two give the next of their kind, or false at the end. `*cursor` starts at 0. */
bool dynamic_next_slot(const struct dynamic *dynamic, size_t *cursor, struct slot *slot);
bool dynamic_next_weak_need(const struct dynamic *dynamic, size_t *cursor, const char **name);

/* Changes a slot, even one that the loader has made read-only. Returns false if it cannot. */
bool dynamic_set_slot(const struct object *object, const struct slot *slot, uintptr_t value);

#endif
