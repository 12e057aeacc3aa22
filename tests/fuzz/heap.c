/* The product keeps its arrays on mapped pages, where AddressSanitizer sees nothing. Here they are on the heap, and
 * each ends at the most that was ever asked for. */
#include <malloc.h>

#include "fuzz.h"

/* Weak, for the build that measures coverage. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);

bool buffer_reserve(struct buffer *buffer, size_t more)
{
    buffer->failed |= more >= SIZE_MAX / 4;
    if (buffer->failed || (buffer->bytes && more <= buffer->capacity - buffer->length))
        return !buffer->failed;

    size_t needed = buffer->length + more;

    if (!buffer->bytes || needed > malloc_usable_size(buffer->bytes)) {
        size_t taken = GREATER(GREATER(needed, 2 * buffer->capacity), 1);
        char *bytes = malloc(taken);

        REQUIRE(bytes);
        if (buffer->bytes)
            memcpy(bytes, buffer->bytes, buffer->length);
        free(buffer->bytes);
        buffer->bytes = bytes;
        if (__asan_poison_memory_region)
            __asan_poison_memory_region(bytes + needed, taken - needed);
    } else if (__asan_unpoison_memory_region) {
        __asan_unpoison_memory_region(buffer->bytes + buffer->capacity, needed - buffer->capacity);
    }
    buffer->capacity = needed;
    return true;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
