#include "os/memory.h"

#include <sys/mman.h>

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

#define FIRST_CHUNK_BYTES ((size_t)64 << 10)
#define LARGEST_CHUNK_BYTES ((size_t)1 << 20)

struct pool_chunk {
    struct pool_chunk *older;
    size_t bytes;
    _Atomic size_t used;
};

void *pages_map(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

void *pages_map_wiped_on_fork(size_t bytes)
{
    void *pages = pages_map(bytes);

    if (pages)
        madvise(pages, bytes, MADV_WIPEONFORK);
    return pages;
}

void pages_unmap(void *pages, size_t bytes)
{
    if (pages)
        munmap(pages, bytes);
}

void *pool_take(struct pool *pool, size_t bytes)
{
    bytes = ROUND_UP(bytes, CACHE_LINE_BYTES);
    for (;;) {
        /* Pairs with the exchange below, which publishes a chunk's header. */
        struct pool_chunk *chunk = atomic_load_explicit(&pool->newest, memory_order_acquire);

        if (chunk) {
            /* Relaxed: it only hands out distinct offsets. */
            size_t offset = atomic_fetch_add_explicit(&chunk->used, bytes, memory_order_relaxed);
            if (offset + bytes <= chunk->bytes)
                return (char *)chunk + offset;
        }
        size_t usual = chunk ? LESSER(chunk->bytes * 2, LARGEST_CHUNK_BYTES) : FIRST_CHUNK_BYTES;
        size_t chunk_bytes = GREATER(usual, bytes + CACHE_LINE_BYTES);
        struct pool_chunk *fresh = pages_map(chunk_bytes);

        if (!fresh)
            return NULL;
        fresh->older = chunk;
        fresh->bytes = chunk_bytes;
        poke(fresh->used, CACHE_LINE_BYTES);
        if (!atomic_compare_exchange_strong(&pool->newest, &chunk, fresh))
            pages_unmap(fresh, chunk_bytes);
    }
}

void pool_release(struct pool *pool)
{
    /* The pool may lie inside one of its own chunks, so it is not touched again. */
    for (struct pool_chunk *chunk = peek(pool->newest), *older; chunk; chunk = older) {
        older = chunk->older;
        pages_unmap(chunk, chunk->bytes);
    }
}
