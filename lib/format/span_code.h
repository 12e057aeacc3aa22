/* How kept spans are coded in a file. Each is three numbers, and its two times are differences from those of the last
 * span of the same path, so that a regular program needs few bytes. docs/format.md is the specification. */
#ifndef LAPSE_FORMAT_SPAN_CODE_H
#define LAPSE_FORMAT_SPAN_CODE_H

#include "format/reader.h"

enum kept_sort {
    KEPT_NESTED,
    KEPT_ASYNC,
    KEPT_MARK,
    KEPT_GAUGE,
    KEPT_BYTES,
};

/* A mark or a gauge has its site in place of a path, and the bits of its value in place of a tag. Bytes have
 * their length there, and follow their entry's code: the caller copies them, or takes them. */
struct kept_span {
    uint32_t path;
    enum kept_sort sort;
    uint64_t end_ns, duration_ns, tag;
};

/* How a record of them starts. Each thread numbers its entries, the lost ones too. */
struct trace_piece {
    uint32_t thread_number;
    uint64_t first_index, count;
};

static inline struct trace_piece take_trace_piece(struct cursor *record)
{
    struct trace_piece piece = {.thread_number = take_small(record, UINT32_MAX)};

    piece.first_index = take_number(record);
    piece.count = take_number(record);
    record->bad |= piece.count > (uint64_t)(record->end - record->next) || piece.first_index > INT64_MAX;
    return piece;
}

enum span_form {
    SPAN_AFTER,  /* its step is from the end of the previous one to its begin */
    SPAN_AROUND, /* its step is from end to end */
    SPAN_ASYNC,  /* likewise */
    SPAN_OTHER,  /* without a path, the tag of the next span; with a site, a mark, a gauge or bytes */
    SPAN_FORMS,
};

#define SPAN_MEMORIES 64
#define LONGEST_SPAN_CODE_BYTES 40

/* Starts zeroed, for each record. All of its arithmetic wraps. */
struct span_coder {
    uint64_t end_ns;
    struct span_memory {
        uint64_t duration_ns, step_ns;
    } memories[SPAN_MEMORIES];
};

static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}

static inline char *code_number(char *out, uint64_t number)
{
    for (; unlikely(number >= 0x80); number >>= 7)
        *out++ = (char)(number | 0x80);
    *out++ = (char)number;
    return out;
}

/* Returns the end of what it wrote. */
ALWAYS_INLINE char *span_encode(struct span_coder *coder, char *out, const struct kept_span *span)
{
    struct span_memory *memory = &coder->memories[span->path % SPAN_MEMORIES];
    uint64_t step_ns = span->end_ns - coder->end_ns;

    if (unlikely(span->sort >= KEPT_MARK)) {
        out = code_number(code_number(out, (uint64_t)span->path * SPAN_FORMS + SPAN_OTHER), zigzag(step_ns));
        *out++ = (char)(span->sort - KEPT_MARK);
        if (span->sort == KEPT_BYTES)
            return code_number(out, span->tag);
        return span->sort == KEPT_GAUGE ? code_number(out, __builtin_bswap64(span->tag)) : out;
    }
    enum span_form form = span->sort == KEPT_ASYNC          ? SPAN_ASYNC
                          : step_ns < span->duration_ns / 2 ? SPAN_AROUND
                                                            : SPAN_AFTER;

    step_ns -= form == SPAN_AFTER ? span->duration_ns : 0;
    if (span->tag != NO_TAG)
        out = code_number(code_number(out, SPAN_OTHER), span->tag);
    out = code_number(out, (uint64_t)span->path * SPAN_FORMS + form);
    out = code_number(out, zigzag(span->duration_ns - memory->duration_ns));
    out = code_number(out, zigzag(step_ns - memory->step_ns));
    *memory = (struct span_memory){span->duration_ns, step_ns};
    coder->end_ns = span->end_ns;
    return out;
}

static inline struct kept_span span_decode(struct span_coder *coder, struct cursor *record)
{
    struct kept_span span = {.tag = NO_TAG};
    uint64_t head = take_number(record);

    if (head == SPAN_OTHER) {
        span.tag = take_number(record);
        head = take_number(record);
    }
    record->bad |= head / SPAN_FORMS > UINT32_MAX;
    span.path = (uint32_t)(head / SPAN_FORMS);
    if (unlikely(head % SPAN_FORMS == SPAN_OTHER)) {
        span.end_ns = coder->end_ns + unzigzag(take_number(record));
        span.sort = KEPT_MARK + take_small(record, KEPT_BYTES - KEPT_MARK + 1);
        span.tag = span.sort == KEPT_MARK ? 0 : take_number(record);
        span.tag = span.sort == KEPT_GAUGE ? __builtin_bswap64(span.tag) : span.tag;
        record->bad |= span.sort == KEPT_BYTES && span.tag > (uint64_t)(record->end - record->next);
        return span;
    }
    struct span_memory *memory = &coder->memories[head / SPAN_FORMS % SPAN_MEMORIES];

    memory->duration_ns += unzigzag(take_number(record));
    memory->step_ns += unzigzag(take_number(record));
    coder->end_ns += memory->step_ns + (head % SPAN_FORMS == SPAN_AFTER ? memory->duration_ns : 0);
    span.sort = head % SPAN_FORMS == SPAN_ASYNC ? KEPT_ASYNC : KEPT_NESTED;
    span.end_ns = coder->end_ns;
    span.duration_ns = memory->duration_ns;
    return span;
}

#endif
