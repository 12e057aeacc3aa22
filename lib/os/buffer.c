#include "os/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/memory.h"

#define FIRST_CAPACITY ((size_t)16 << 10)
#define LARGEST_COPIED ((size_t)128 << 10)

/* Most buffers stay small and live briefly, and mapping each anew would be a tenth of a short run.
 * An exchange on a slot passes the pages to its next user. */
static _Atomic(char *) spare[32];

static char *take_pages(size_t capacity)
{
    for (size_t slot = 0; capacity == FIRST_CAPACITY && slot < COUNT_OF(spare); slot++) {
        char *bytes = peek(spare[slot]) ? atomic_exchange(&spare[slot], NULL) : NULL;

        if (bytes)
            return bytes;
    }
    return pages_map(capacity);
}

static void give_pages(char *bytes, size_t capacity)
{
    for (size_t slot = 0; bytes && capacity == FIRST_CAPACITY && slot < COUNT_OF(spare); slot++)
        bytes = peek(spare[slot]) ? bytes : atomic_exchange(&spare[slot], bytes);
    pages_unmap(bytes, capacity);
}

/* Copying a large buffer would fault each page in a second time, and hold both at once. */
static char *move_to_larger(const struct buffer *buffer, size_t capacity)
{
    if (buffer->capacity > LARGEST_COPIED)
        return pages_extend(buffer->bytes, buffer->capacity, capacity);

    char *bytes = take_pages(capacity);

    if (bytes && buffer->bytes) {
        memcpy(bytes, buffer->bytes, buffer->length);
        give_pages(buffer->bytes, buffer->capacity);
    }
    return bytes;
}

bool buffer_reserve(struct buffer *buffer, size_t more)
{
    if (buffer->failed)
        return false;
    if (buffer->bytes && more <= buffer->capacity - buffer->length)
        return true;

    size_t capacity = GREATER(GREATER(buffer->capacity * 2, FIRST_CAPACITY), buffer->length + more);
    char *bytes = more < SIZE_MAX / 4 ? move_to_larger(buffer, capacity) : NULL;

    if (!bytes) {
        buffer->failed = true;
        return false;
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void *buffer_grow(struct buffer *buffer, size_t more)
{
    if (!buffer_reserve(buffer, more))
        return NULL;
    buffer->length += more;
    return memset(buffer->bytes + buffer->length - more, 0, more);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0 || !buffer_reserve(buffer, length))
        return;
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t needed = 128; buffer_reserve(buffer, needed);) {
        size_t room = buffer->capacity - buffer->length;
        va_list arguments;

        va_start(arguments, format);
        int length = vsnprintf(buffer->bytes + buffer->length, room, format, arguments);
        va_end(arguments);
        if (length < 0) {
            buffer->failed = true;
        } else if ((size_t)length < room) {
            buffer->length += (size_t)length;
            return;
        }
        needed = (size_t)length + 1;
    }
}

const char *buffer_text(struct buffer *buffer)
{
    if (!buffer_reserve(buffer, 1))
        return "";
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes;
}

void buffer_sort(struct buffer *buffer, size_t item_bytes, int (*order)(const void *a, const void *b))
{
    if (buffer->length > 0)
        qsort(buffer->bytes, buffer->length / item_bytes, item_bytes, order);
}

void buffer_sort_in_place(struct buffer *buffer, size_t item_bytes, int (*order)(const void *a, const void *b))
{
    _Alignas(max_align_t) char held[64];

    /* Shell's sort, with gaps that shrink by 5/11. */
    for (size_t count = buffer->length / item_bytes, gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t next = gap; next < count; next++) {
            size_t at = next;

            memcpy(held, buffer->bytes + next * item_bytes, item_bytes);
            for (; at >= gap && order(buffer->bytes + (at - gap) * item_bytes, held) > 0; at -= gap)
                memcpy(buffer->bytes + at * item_bytes, buffer->bytes + (at - gap) * item_bytes, item_bytes);
            memcpy(buffer->bytes + at * item_bytes, held, item_bytes);
        }
    }
}

void buffer_free(struct buffer *buffer)
{
    give_pages(buffer->bytes, buffer->capacity);
    *buffer = (struct buffer){0};
}
