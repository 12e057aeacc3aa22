/* Reads and checks the chunks of a file in memory. It steps over damage, and never reads outside the bytes. */
#ifndef LAPSE_FORMAT_READER_H
#define LAPSE_FORMAT_READER_H

#include "format/format.h"

enum file_verdict {
    FILE_SOUND,
    FILE_CUT,     /* readable up to the cut */
    FILE_DAMAGED, /* readable around the damage */
    FILE_EMPTY,
    FILE_FOREIGN,
    FILE_NEWER,
};

struct file_health {
    enum file_verdict verdict;
    size_t offset;    /* of the cut or the first damage */
    uint32_t version; /* of a newer file */
};

/* Bytes that are being taken from the front. Taking what is not there gives 0 or "", and sets `bad`. */
struct cursor {
    const char *next, *end;
    bool bad;
};

struct chunk {
    uint32_t type;
    uint64_t id;
    size_t offset;
    struct cursor records;
};

struct reader {
    const char *bytes;
    size_t length, at;
    bool inside_image;
    bool mapped;      /* set it for a mapped file, whose pages are then given back as they are passed */
    size_t forgotten; /* up to here */
    unsigned failed_payloads;
    struct file_health health;
};

/* Whether these first bytes could start a profile. */
bool reader_recognises(const char *bytes, size_t length);

/* The header at the start of `bytes`, if that is a whole and sound one. */
bool file_header_read(const char *bytes, size_t length, struct file_header *header);

void reader_open(struct reader *reader, const char *bytes, size_t length);

/* Gives the next sound chunk. After false, `health` is final. */
bool reader_next(struct reader *reader, struct chunk *chunk);

/* For damage that only shows inside a chunk. */
void reader_mark_damaged(struct reader *reader, size_t offset);

/* After false, `record` is empty. */
bool take_record(struct cursor *records, struct cursor *record);
uint128 take_wide(struct cursor *record);

/* Inline, because numbers are most of a file. */
static inline uint64_t take_number(struct cursor *record)
{
    const char *next = record->next;
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 63 && next < record->end; shift += 7) {
        unsigned char byte = (unsigned char)*next++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            record->next = next;
            return number;
        }
    }
    uint128 wide = take_wide(record);

    record->bad |= wide > UINT64_MAX;
    return (uint64_t)wide;
}

/* A number below `limit`. */
uint32_t take_small(struct cursor *record, uint64_t limit);

/* Points into the file's bytes. */
const char *take_text(struct cursor *record);

struct life take_life(struct cursor *record);

#endif
