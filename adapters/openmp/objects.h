/* Questions about loaded objects, for the shim and the adapter alike. They avoid dladdr, which takes the lock that
 * dlopen holds while it runs constructors: a constructor may be waiting for the thread that asks. */
#ifndef LAPSE_OPENMP_OBJECTS_H
#define LAPSE_OPENMP_OBJECTS_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct object {
    const char *path;           /* empty for the program */
    uintptr_t begin, end, bias; /* all zero if there is no such object */
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

struct object object_at(uintptr_t address);

static inline bool object_holds(const struct object *object, uintptr_t address)
{
    return address >= object->begin && address < object->end;
}

/* How many objects have been unloaded. While it stays the same, an address keeps its meaning. */
uint64_t objects_unloaded(void);

#endif
