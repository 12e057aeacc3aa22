/* An instrumented allocator that aborts if it is entered while it is at work, as one with a lock would hang. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_BYTES 16

static _Alignas(HEADER_BYTES) char heap[1 << 24];
static atomic_size_t used;
static _Thread_local __attribute__((tls_model("initial-exec"))) volatile int at_work;

static __attribute__((noinline)) void *carve(size_t bytes)
{
    char *block = heap + atomic_fetch_add(&used, (bytes / HEADER_BYTES + 2) * HEADER_BYTES);

    memcpy(block, &bytes, sizeof bytes);
    return block + HEADER_BYTES;
}

__attribute__((no_instrument_function)) void *malloc(size_t size)
{
    if (at_work++)
        abort();

    void *block = carve(size);

    at_work--;
    return block;
}

void *calloc(size_t nmemb, size_t size)
{
    return carve(nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
    size_t old_size = 0;

    if (!ptr)
        return malloc(size);
    memcpy(&old_size, (char *)ptr - HEADER_BYTES, sizeof old_size);
    return memcpy(malloc(size), ptr, old_size < size ? old_size : size);
}

void free(void *ptr)
{
    (void)ptr;
}
