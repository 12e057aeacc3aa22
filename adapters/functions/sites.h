/* What is known of code addresses. Finding takes no lock. Learning takes one, but calls neither malloc nor dlopen, so
 * it is safe inside an allocator or a signal handler. */
#ifndef LAPSE_FUNCTIONS_SITES_H
#define LAPSE_FUNCTIONS_SITES_H

#include <lapse/lapse.h>

#include "address_map.h"

#pragma GCC visibility push(hidden)

extern struct address_map function_sites;

/* Stands for a function that is to have no span. */
#define NO_SPAN ((lapse_site *)(void *)&function_sites)

/* Returns false without memory. */
bool sites_start(void);

/* Reads the names in the instrumented objects that are loaded, up to a limit, before any of their spans is open. */
void sites_read_ahead(void);

/* Returns NULL for a function that has not been learnt. */
static inline lapse_site *sites_find(uintptr_t function)
{
    return address_map_get(&function_sites, function);
}

/* Never returns NULL. */
lapse_site *sites_find_or_learn(uintptr_t function);

/* Returns how many inlined calls are open at the catch clause that `address` is in. */
size_t sites_depth_of_catch(uintptr_t address);

void sites_forget_unloaded(void);

#pragma GCC visibility pop

#endif
