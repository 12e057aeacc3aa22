/* Private memory that never comes from malloc, which the program may have locked, replaced or instrumented. */
#ifndef LAPSE_OS_MEMORY_H
#define LAPSE_OS_MEMORY_H

#include "os/compiler.h"

/* Zeroed pages, or NULL. */
void *pages_map(size_t bytes);

/* The same, but a child process finds them zero again, however it was made (Linux 4.14 and later). */
void *pages_map_wiped_on_fork(size_t bytes);

void pages_unmap(void *pages, size_t bytes);

/* Memory that is freed all at once. Starts zeroed. Lock-free, so a fork or a signal never finds it held. */
struct pool {
    _Atomic(struct pool_chunk *) newest;
};

/* Zeroed and aligned to a cache line, or NULL. */
void *pool_take(struct pool *pool, size_t bytes);

void pool_release(struct pool *pool);

#endif
