/* What the parts of the preloaded shim share. It links to libc alone. */
#ifndef LAPSE_ADAPTERS_PRELOAD_SHIM_H
#define LAPSE_ADAPTERS_PRELOAD_SHIM_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include "symbols/objects.h"

typedef void any_function(void);

static inline any_function *as_function(void *address)
{
    any_function *function;

    memcpy(&function, &address, sizeof function);
    return function;
}

/* ---- shim_lookup.c. None of these finds the shim's own entries, and what they find is never unloaded. ---- */

struct object shim_object(void);
bool shim_holds(uintptr_t address);

/* Returns the `symbol` that code at `caller` would call without the shim, or NULL. `caller` may be NULL. */
void *shim_find_next(const char *symbol, const void *caller);

/* Returns `symbol` from the loaded library `name` or from one that it needs, or NULL. */
void *shim_find_in(const char *name, const char *symbol);

/* Returns the name of the file that `address` was loaded from, or "". */
const char *shim_file_of(const void *address);

/* Returns the `symbol` of an object that comes before the shim and so hides the shim's, or NULL. */
void *shim_find_before(const char *symbol);

/* ---- shim_notes.c ---- */

/* dlopen() for a path from the shim's own folder. */
void *shim_open_beside(const char *path);

/* lapse_note(), for a process that may not have loaded lapse. */
__attribute__((format(printf, 1, 2))) void shim_note(const char *format, ...);

#endif
