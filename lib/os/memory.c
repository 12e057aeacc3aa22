#include "os/memory.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_WIPEONFORK
#define MADV_WIPEONFORK 18
#endif

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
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

void *pages_extend(void *pages, size_t bytes, size_t new_bytes)
{
    void *extended = mremap(pages, bytes, new_bytes, MREMAP_MAYMOVE);

    return extended == MAP_FAILED ? NULL : extended;
}

void pages_unmap(void *pages, size_t bytes)
{
    if (pages)
        munmap(pages, bytes);
}

static bool advise(const void *start, size_t bytes, int advice)
{
    size_t into_page = (uintptr_t)start % (size_t)getpagesize();

    return madvise((char *)start - into_page, into_page + bytes, advice) == 0;
}

void pages_touch(void *start, size_t bytes)
{
    if (advise(start, bytes, MADV_POPULATE_WRITE))
        return;
    /* Before Linux 5.14. Relaxed: it changes nothing. */
    for (size_t at = 0; bytes > 0 && at < bytes + (size_t)getpagesize(); at += (size_t)getpagesize())
        __atomic_fetch_or((char *)start + LESSER(at, bytes - 1), 0, __ATOMIC_RELAXED);
}

static int touch_if_ours(struct dl_phdr_info *object, size_t size, void *unused)
{
    bool ours = strstr(object->dlpi_name, "/libc.so") != NULL;

    (void)size, (void)unused;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++)
        ours |= part->p_type == PT_LOAD && (uintptr_t)pages_map - (object->dlpi_addr + part->p_vaddr) < part->p_memsz;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; ours && part < object->dlpi_phdr + object->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
            advise((const void *)(object->dlpi_addr + part->p_vaddr), part->p_filesz, MADV_POPULATE_READ);
    return 0;
}

void pages_touch_code(void)
{
    dl_iterate_phdr(touch_if_ours, NULL);
}

void pages_forget(const void *start, size_t bytes)
{
    advise(start, bytes, MADV_DONTNEED);
}

static struct {
    char *start;
    _Atomic size_t bytes; /* its store publishes `start` to its loads */
    _Atomic size_t used;  /* relaxed: it only hands out distinct offsets */
} reserve;

void pools_set_aside(size_t bytes)
{
    size_t used = peek(reserve.used);

    /* A forked child inherits what is left, as pages that it has yet to copy. */
    if (!reserve.start && (reserve.start = pages_map(bytes)))
        atomic_store(&reserve.bytes, bytes);
    if (reserve.start && used < bytes)
        pages_touch(reserve.start + used, bytes - used);
}

bool pools_outgrew_reserve(void)
{
    return peek(reserve.used) >= peek(reserve.bytes);
}

static void *take_chunk(size_t bytes)
{
    size_t room = atomic_load(&reserve.bytes), whole_pages = ROUND_UP(bytes, (size_t)getpagesize());
    size_t offset = room ? atomic_fetch_add_explicit(&reserve.used, whole_pages, memory_order_relaxed) : 0;

    return offset + whole_pages <= room ? reserve.start + offset : pages_map(bytes);
}

void pool_touch(struct pool *pool)
{
    /* Pairs with the exchange in pool_take(). */
    struct pool_chunk *chunk = atomic_load_explicit(&pool->newest, memory_order_acquire);

    if (chunk)
        pages_touch(chunk, chunk->bytes);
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
        struct pool_chunk *fresh = take_chunk(chunk_bytes);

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
