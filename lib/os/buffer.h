/* Growing bytes on mapped pages, also used as arrays. Starts zeroed.
 * After a failed allocation `failed` stays set and appends do nothing, so that callers check once, at the end. */
#ifndef LAPSE_OS_BUFFER_H
#define LAPSE_OS_BUFFER_H

#include "os/compiler.h"

struct buffer {
    char *bytes;
    size_t length, capacity;
    bool failed;
};

/* Makes room for `more` bytes past the length. The bytes may move. */
bool buffer_reserve(struct buffer *buffer, size_t more);

/* Appends `more` zero bytes and returns them, or NULL. */
void *buffer_grow(struct buffer *buffer, size_t more);

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents with a NUL after them; "" after a failure. */
const char *buffer_text(struct buffer *buffer);

/* Sorts an array. Unlike the rest, this may call malloc. */
void buffer_sort(struct buffer *buffer, size_t item_bytes, int (*order)(const void *a, const void *b));

/* The same without malloc, for items of up to 64 bytes. Equal items may change places. */
void buffer_sort_in_place(struct buffer *buffer, size_t item_bytes, int (*order)(const void *a, const void *b));

void buffer_free(struct buffer *buffer);

#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->bytes)
#define BUFFER_COUNT(buffer, type) ((buffer)->length / sizeof(type))

#endif
