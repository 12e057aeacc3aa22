/* Private memory that never comes from malloc, which the program may have locked, replaced or instrumented. */
#ifndef LAPSE_OS_MEMORY_H
#define LAPSE_OS_MEMORY_H

#include "os/compiler.h"

/* Zeroed pages, or NULL. */
void *pages_map(size_t bytes);

/* The same, but a child process finds them zero again, however it was made (Linux 4.14 and later). */
void *pages_map_wiped_on_fork(size_t bytes);

/* Lengthens what pages_map() gave, with no copy. The pages may move. On NULL they are as they were. */
void *pages_extend(void *pages, size_t bytes, size_t new_bytes);

void pages_unmap(void *pages, size_t bytes);

/* Takes the page faults of writable memory now, without changing it. */
void pages_touch(void *start, size_t bytes);

/* The same for the code and constants of this library and of libc. */
void pages_touch_code(void);

/* Gives back the pages of a mapped file. They are read again if they are used. */
void pages_forget(const void *start, size_t bytes);

/* Memory that is freed all at once. Starts zeroed. Lock-free, so a fork or a signal never finds it held. */
struct pool {
    _Atomic(struct pool_chunk *) newest;
};

/* Zeroed and aligned to a cache line, or NULL. */
void *pool_take(struct pool *pool, size_t bytes);

void pool_release(struct pool *pool);

/* Touches what the pool has not handed out yet. */
void pool_touch(struct pool *pool);

/* Maps and touches memory that all pools grow into from now on. */
void pools_set_aside(size_t bytes);

bool pools_outgrew_reserve(void);

#endif
