/* C++ names, as their authors wrote them. */
#ifndef LAPSE_PROFILE_DEMANGLE_H
#define LAPSE_PROFILE_DEMANGLE_H

#include <stdbool.h>

/* Demangles a symbol, a type, or types joined by '/' as Kokkos joins a functor and its tag.
 * Returns a string to free, or NULL if `name` is none of these or there is no demangler. */
char *demangle(const char *name);

bool demangler_is_present(void);

#endif
