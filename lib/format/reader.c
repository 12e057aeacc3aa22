#include "format/reader.h"

#include <string.h>

#include "os/memory.h"

/* Each failed payload is searched again for headers, so their number must be bounded for time to stay linear. */
#define MOST_FAILED_PAYLOADS 1000
#define RESIDENT_BYTES ((size_t)8 << 20)

bool reader_recognises(const char *bytes, size_t length)
{
    return memcmp(bytes, FILE_MAGIC, LESSER(length, FILE_MAGIC_BYTES)) == 0;
}

bool file_header_read(const char *bytes, size_t length, struct file_header *header)
{
    if (length < sizeof *header || !reader_recognises(bytes, length))
        return false;
    memcpy(header, bytes, sizeof *header);
    return header->crc == crc32_of(header, HEADER_CHECKED_BYTES);
}

void reader_open(struct reader *reader, const char *bytes, size_t length)
{
    *reader = (struct reader){.bytes = bytes, .length = length};
    if (length == 0 || !reader_recognises(bytes, length)) {
        reader->health.verdict = length == 0 ? FILE_EMPTY : FILE_FOREIGN;
        reader->at = length;
    }
}

static void mark(struct reader *reader, enum file_verdict verdict, size_t offset)
{
    if (verdict > reader->health.verdict)
        reader->health = (struct file_health){.verdict = verdict, .offset = offset};
}

void reader_mark_damaged(struct reader *reader, size_t offset)
{
    mark(reader, FILE_DAMAGED, offset);
}

static bool step_over_file_header(struct reader *reader)
{
    struct file_header header;

    if (!file_header_read(reader->bytes + reader->at, reader->length - reader->at, &header))
        return false;
    if (reader->inside_image)
        mark(reader, FILE_CUT, reader->at);
    reader->inside_image = true;
    reader->at += sizeof header;
    if (header.version > FILE_VERSION) {
        reader->health = (struct file_health){.verdict = FILE_NEWER, .version = header.version};
        reader->at = reader->length;
    }
    return true;
}

static bool read_chunk(struct reader *reader, struct chunk *chunk)
{
    struct chunk_header header;
    const char *payload = reader->bytes + reader->at + sizeof header;

    memcpy(&header, reader->bytes + reader->at, sizeof header);
    if (header.length > CHUNK_MAX_BYTES || header.crc != crc32_of(&header, HEADER_CHECKED_BYTES)) {
        /* While searching on from a cut, failures are expected. */
        if (reader->health.verdict != FILE_CUT || reader->health.offset != reader->length)
            mark(reader, FILE_DAMAGED, reader->at);
        return false;
    }
    if (header.length > reader->length - reader->at - sizeof header) {
        mark(reader, FILE_CUT, reader->length);
        return false;
    }
    if (header.payload_crc != crc32_of(payload, header.length)) {
        mark(reader, FILE_DAMAGED, reader->at);
        reader->failed_payloads++;
        return false;
    }
    *chunk = (struct chunk){header.type, header.id, reader->at, {.next = payload, .end = payload + header.length}};
    reader->at += sizeof header + header.length;
    reader->inside_image = header.type != CHUNK_END;
    return true;
}

bool reader_next(struct reader *reader, struct chunk *chunk)
{
    while (reader->length - reader->at >= HEADER_BYTES && reader->failed_payloads < MOST_FAILED_PAYLOADS) {
        if (reader->mapped && reader->at - reader->forgotten > RESIDENT_BYTES) {
            pages_forget(reader->bytes + reader->forgotten, reader->at - reader->forgotten);
            reader->forgotten = reader->at;
        }
        if (step_over_file_header(reader))
            continue;
        if (read_chunk(reader, chunk))
            return true;
        reader->at++;
    }
    if (reader->inside_image || reader->at < reader->length)
        mark(reader, FILE_CUT, reader->length);
    return false;
}

uint128 take_wide(struct cursor *record)
{
    uint128 number = 0;

    for (unsigned shift = 0; shift < 128 && record->next < record->end; shift += 7) {
        unsigned char byte = (unsigned char)*record->next++;

        number |= (uint128)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    record->bad = true;
    return 0;
}

uint32_t take_small(struct cursor *record, uint64_t limit)
{
    uint64_t number = take_number(record);

    record->bad |= number >= limit;
    return number < limit ? (uint32_t)number : 0;
}

const char *take_text(struct cursor *record)
{
    const char *text = record->next, *end = memchr(text, '\0', (size_t)(record->end - text));

    record->bad |= !end;
    record->next = end ? end + 1 : record->end;
    return end ? text : "";
}

bool take_record(struct cursor *records, struct cursor *record)
{
    *record = (struct cursor){.next = records->end, .end = records->end};
    if (records->next == records->end)
        return false;

    uint64_t length = take_number(records);

    records->bad |= length > (uint64_t)(records->end - records->next);
    if (records->bad)
        return false;
    *record = (struct cursor){.next = records->next, .end = records->next + length};
    records->next = record->end;
    return true;
}

struct life take_life(struct cursor *record)
{
    struct life life;

    life.start_unix_ns = take_number(record);
    life.wall_ns = take_number(record);
    life.ending = take_small(record, ENDING_RUNNING + 1);
    life.status = take_small(record, UINT32_MAX);
    life.cpu_ns = take_number(record);
    life.peak_bytes = take_number(record);
    life.pid = take_small(record, UINT32_MAX);
    life.host = take_text(record);
    life.command = take_text(record);
    /* The year 2262. That leaves room for every grid of bins, which runs past the end. */
    record->bad |= (uint128)life.start_unix_ns + life.wall_ns > INT64_MAX;
    return life;
}
