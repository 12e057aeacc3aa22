/* Kept spans wait for the drain in pages of words. A page is a whole block, and belongs to one thread.
 *
 * The usual entry is one word: the path, the ticks since the previous entry ended, and the span's own ticks. Any other
 * starts with a word whose path is 0, whose middle field is an escape, and whose last field may be a path. */
#ifndef LAPSE_SEGMENT_TRACE_PAGE_H
#define LAPSE_SEGMENT_TRACE_PAGE_H

#include "segment/layout.h"

#define ENTRY_FIELD_BITS 22
#define ENTRY_FIELD_MASK ((UINT64_C(1) << ENTRY_FIELD_BITS) - 1)

_Static_assert(PATH_ID_LIMIT <= 1U << (64 - 2 * ENTRY_FIELD_BITS), "a path fits its field");

/* Each is followed by two words. */
enum entry_escape {
    ENTRY_SYNC = 1, /* one moment in ticks and in nanoseconds; every page starts with one */
    ENTRY_LONG,     /* a span's end and length in ticks */
    ENTRY_ASYNC,    /* the same in nanoseconds */
    ENTRY_MARK,     /* its time in nanoseconds, and a spare word; the last field is a site */
    ENTRY_GAUGE,    /* the same with its value */
    ENTRY_TAG,      /* of the next span, and a spare word */
    ENTRY_BYTES,    /* as a gauge, with a length for its value; then the bytes, in whole words */
};

#define ESCAPE_WORDS 3

static inline uint64_t entry_words_for(uint64_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

ALWAYS_INLINE uint64_t entry_word(uint64_t path, uint64_t middle, uint64_t last)
{
    return (path << ENTRY_FIELD_BITS | middle) << ENTRY_FIELD_BITS | last;
}

/* How far the drain has come, in one word. Its owner fills a page again once this covers all of it. */
static inline uint64_t drained_mark(uint64_t ticket, uint64_t words)
{
    return ticket << 16 | words;
}

static inline uint64_t drained_words(uint64_t mark, uint64_t ticket)
{
    return mark >> 16 == ticket ? mark & 0xffff : 0;
}

#endif
