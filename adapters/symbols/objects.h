/* Questions about loaded objects, for the shim and the adapters alike. They avoid dladdr, which takes the lock that
 * dlopen holds while it runs constructors: a constructor may be waiting for the thread that asks. */
#ifndef LAPSE_SYMBOLS_OBJECTS_H
#define LAPSE_SYMBOLS_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct object {
    const char *path;           /* empty for the program */
    uintptr_t begin, end, bias; /* all zero if there is no such object */
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

static inline void *to_pointer(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): the loader gives addresses as numbers */
}

struct object object_from(const struct dl_phdr_info *info);
struct object object_at(uintptr_t address);

/* Returns the object's first segment of this type, or NULL. */
const ElfW(Phdr) * object_segment(const struct object *object, ElfW(Word) type);

static inline bool object_holds(const struct object *object, uintptr_t address)
{
    return address >= object->begin && address < object->end;
}

/* How many objects have been unloaded. While it stays the same, an address keeps its meaning. */
uint64_t objects_unloaded(void);

#endif
