/* The shim's part in recording MPI. It links to libc alone, and uses no MPI's header. */
#ifndef LAPSE_ADAPTERS_MPI_SHIM_H
#define LAPSE_ADAPTERS_MPI_SHIM_H

#include <dlfcn.h>
#include <string.h>

#include "binding.h"

static inline any_function *as_function(void *address)
{
    any_function *function;

    memcpy(&function, &address, sizeof function);
    return function;
}

/* ---- shim_lookup.c. None of these finds the shim's own entries, and what they find is never unloaded. ---- */

/* Returns the `symbol` that code at `caller` would call without the shim, or NULL. `caller` may be NULL. */
void *shim_find_next(const char *symbol, const void *caller);

/* Returns `symbol` from the loaded library `name` or from one that it needs, or NULL. */
void *shim_find_in(const char *name, const char *symbol);

/* Returns the name of the file that `address` was loaded from, or "". */
const char *shim_file_of(const void *address);

/* ---- shim_choice.c ---- */

/* Returns the adapter's wrapper for `next`, or `next` itself if it cannot be recorded. */
any_function *shim_wrap(enum call call, enum language language, void *next);

/* ---- shim_notes.c ---- */

/* dlopen() for a path from the shim's own folder. */
void *shim_open_beside(const char *path);

/* lapse_note(), for a process that may not have loaded lapse. */
__attribute__((format(printf, 1, 2))) void shim_note(const char *format, ...);

/* ---- shim_rivals.c: other tools that wrap MPI ---- */

bool shim_rival_finalizes(void);

/* Names a tool that comes before the shim, and so keeps calls from it. Returns whether there is one. */
bool shim_note_rival(void);

#endif
