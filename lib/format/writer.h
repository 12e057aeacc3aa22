/* Writes records into chunks. A failed allocation shows in `out->failed`. */
#ifndef LAPSE_FORMAT_WRITER_H
#define LAPSE_FORMAT_WRITER_H

#include "format/format.h"
#include "os/buffer.h"

/* An image is a whole file in memory: a header, chunks and an end. Images may be concatenated. */
void image_begin(struct buffer *out, uint64_t run_id);
void image_end(struct buffer *out);

/* `notes` holds strings, each with its NUL. */
void image_add_run(struct buffer *out, uint64_t run_id, const struct life *life, const struct buffer *notes);

/* Set `out` and `id`, and zero the rest. */
struct writer {
    struct buffer *out;
    uint64_t id;
    uint32_t type; /* of the open chunk, or 0 */
    size_t chunk_at;
    struct buffer record;
};

/* Ends the last record and begins one in a chunk of this type. */
void writer_record(struct writer *writer, enum chunk_type type);

void put_number(struct writer *writer, uint128 number);
void put_numbers(struct writer *writer, const uint64_t *numbers, size_t count);
void put_text(struct writer *writer, const char *text);
void put_life(struct writer *writer, const struct life *life);

/* Closes `side`, which has an `out` of its own, appends its chunks, and frees them. */
void writer_take_over(struct writer *writer, struct writer *side);

void writer_close(struct writer *writer);

#endif
