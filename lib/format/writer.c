#include "format/writer.h"

#include <string.h>

/* Small chunks lose little to a cut or a bad block. */
#define CHUNK_USUAL_BYTES ((size_t)32 << 10)
#define LONGEST_NUMBER_BYTES 19
#define LONGEST_TEXT_BYTES ((size_t)16 << 10)
#define MOST_RUN_NOTES 32

static void append_number(struct buffer *out, uint128 number)
{
    if (unlikely(out->failed || out->capacity - out->length < LONGEST_NUMBER_BYTES) &&
        !buffer_reserve(out, LONGEST_NUMBER_BYTES))
        return;

    char *end = out->bytes + out->length;

    for (; number >= 0x80; number >>= 7)
        *end++ = (char)(number | 0x80);
    *end++ = (char)number;
    out->length = (size_t)(end - out->bytes);
}

static void seal_chunk(struct buffer *out, size_t chunk_at, uint32_t type, uint64_t id)
{
    if (out->failed)
        return;

    struct chunk_header header = {.type = type, .length = (uint32_t)(out->length - chunk_at - sizeof header), .id = id};

    header.payload_crc = crc32_of(out->bytes + chunk_at + sizeof header, header.length);
    header.crc = crc32_of(&header, HEADER_CHECKED_BYTES);
    memcpy(out->bytes + chunk_at, &header, sizeof header);
}

void image_begin(struct buffer *out, uint64_t run_id)
{
    struct file_header header = {.run_id = run_id, .version = FILE_VERSION};

    memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
    header.crc = crc32_of(&header, HEADER_CHECKED_BYTES);
    buffer_append(out, &header, sizeof header);
}

void image_end(struct buffer *out)
{
    size_t chunk_at = out->length;

    buffer_grow(out, HEADER_BYTES);
    seal_chunk(out, chunk_at, CHUNK_END, 0);
}

void image_add_run(struct buffer *out, uint64_t run_id, const struct life *life, const struct buffer *notes)
{
    struct writer writer = {.out = out, .id = run_id};
    size_t count = 0;

    for (size_t at = 0; at < notes->length && count < MOST_RUN_NOTES; at += strlen(notes->bytes + at) + 1)
        count++;
    writer_record(&writer, CHUNK_RUN);
    put_life(&writer, life);
    put_number(&writer, count);
    for (size_t at = 0; count-- > 0; at += strlen(notes->bytes + at) + 1)
        put_text(&writer, notes->bytes + at);
    writer_close(&writer);
}

static void end_record(struct writer *writer)
{
    writer->out->failed |= writer->record.failed;
    append_number(writer->out, writer->record.length);
    buffer_append(writer->out, writer->record.bytes, writer->record.length);
    writer->record.length = 0;
}

void writer_record(struct writer *writer, enum chunk_type type)
{
    if (writer->type) {
        end_record(writer);
        if (writer->type == type && writer->out->length - writer->chunk_at < CHUNK_USUAL_BYTES)
            return;
        seal_chunk(writer->out, writer->chunk_at, writer->type, writer->id);
    }
    writer->type = type;
    writer->chunk_at = writer->out->length;
    buffer_grow(writer->out, HEADER_BYTES);
}

void put_number(struct writer *writer, uint128 number)
{
    append_number(&writer->record, number);
}

void put_numbers(struct writer *writer, const uint64_t *numbers, size_t count)
{
    for (size_t index = 0; index < count; index++)
        put_number(writer, numbers[index]);
}

void put_text(struct writer *writer, const char *text)
{
    buffer_append(&writer->record, text, strnlen(text, LONGEST_TEXT_BYTES));
    buffer_grow(&writer->record, 1);
}

void put_life(struct writer *writer, const struct life *life)
{
    put_number(writer, life->start_unix_ns);
    put_number(writer, life->wall_ns);
    put_number(writer, life->ending);
    put_number(writer, life->status);
    put_number(writer, life->cpu_ns);
    put_number(writer, life->peak_bytes);
    put_number(writer, life->pid);
    put_text(writer, life->host);
    put_text(writer, life->command);
}

void writer_close(struct writer *writer)
{
    if (writer->type) {
        end_record(writer);
        seal_chunk(writer->out, writer->chunk_at, writer->type, writer->id);
    }
    writer->type = 0;
    buffer_free(&writer->record);
}

void writer_take_over(struct writer *writer, struct writer *side)
{
    writer_close(side);
    writer_close(writer);
    buffer_append(writer->out, side->out->bytes, side->out->length);
    writer->out->failed |= side->out->failed;
    buffer_free(side->out);
}
