/* Changes the records of a profile and writes them behind sound checksums, so that what fails is a file that the real
 * command reads. It knows no record's fields: a field is whatever ends at a byte below 0x80. */
#include <float.h>
#include <math.h>

#include "format/writer.h"
#include "fuzz.h"

#define MOST_RECORDS 2048
#define FIRST_FIELDS 24 /* the rest of a long record is a list */
#define ROOM_BYTES 32

struct piece {
    uint32_t type;
    uint64_t id;
    struct buffer bytes;
};

static struct piece pieces[MOST_RECORDS];
static size_t count;
static uint64_t state;

static uint64_t below(uint64_t limit)
{
    state += UINT64_C(0x9e3779b97f4a7c15);
    return limit ? hash_mix(hash_mix(state, 1), 2) % limit : 0;
}

static void insert(size_t place, uint32_t type, uint64_t id, const char *bytes, size_t length)
{
    if (count == MOST_RECORDS)
        return;
    memmove(&pieces[place + 1], &pieces[place], (count++ - place) * sizeof *pieces);
    pieces[place] = (struct piece){.type = type, .id = id};
    buffer_reserve(&pieces[place].bytes, length + ROOM_BYTES);
    buffer_append(&pieces[place].bytes, bytes, length);
}

static void erase(size_t place)
{
    buffer_free(&pieces[place].bytes);
    memmove(&pieces[place], &pieces[place + 1], (--count - place) * sizeof *pieces);
}

/* The empty end of the record if it has no such field. */
static struct cursor field_of(const struct piece *piece, size_t field)
{
    struct cursor found = {piece->bytes.bytes, piece->bytes.bytes + piece->bytes.length, false};

    for (; field > 0 && found.next < found.end; found.next++)
        field -= (unsigned char)*found.next < 0x80;
    for (const char *at = found.next; at < found.end; at++)
        if ((unsigned char)*at < 0x80)
            found.end = at + 1;
    return found;
}

static size_t any_field(const struct piece *piece)
{
    size_t fields = 0;

    for (size_t at = 0; at < piece->bytes.length; at++)
        fields += (unsigned char)piece->bytes.bytes[at] < 0x80;
    return below(below(2) ? LESSER(fields, FIRST_FIELDS) : fields);
}

static void replace(struct piece *piece, struct cursor old, const char *bytes, size_t length)
{
    struct buffer changed = {0};

    buffer_reserve(&changed, 1);
    buffer_append(&changed, piece->bytes.bytes, (size_t)(old.next - piece->bytes.bytes));
    buffer_append(&changed, bytes, length);
    buffer_append(&changed, old.end, (size_t)(piece->bytes.bytes + piece->bytes.length - old.end));
    buffer_free(&piece->bytes);
    piece->bytes = changed;
}

static uint128 value_of(const struct piece *piece, size_t field)
{
    struct cursor found = field_of(piece, field);

    return take_wide(&found);
}

static void set_field(struct piece *piece, size_t field, uint128 value)
{
    struct writer coder = {0};

    put_number(&coder, value);
    replace(piece, field_of(piece, field), coder.record.bytes, coder.record.length);
    buffer_free(&coder.record);
}

static uint128 telling_value(uint128 old)
{
    static const double reals[] = {NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, -1, 1e19};
    const struct piece *other = &pieces[below(count)];

    switch (below(12)) {
    case 0:
    case 1:
        return 0;
    case 2:
        return below(12);
    case 3:
        return old + below(5) - 2;
    case 4:
        return below(2) ? old << below(24) : old >> below(24);
    case 5:
        return (UINT64_C(1) << below(64)) - below(2);
    case 6:
        return UINT64_MAX - below(2);
    case 7:
        return (UINT64_C(1) << (below(2) ? 63 : 31 + below(2))) - below(3);
    case 8:
        return (UINT128_MAX >> below(2) * below(64)) + below(2);
    case 9:
        return double_bits(reals[below(COUNT_OF(reals))]);
    case 10:
        /* Just before the last date, or the time until then. */
        return (UINT64_MAX >> below(2)) - below(2) * clock_unix_ns() - below(UINT64_C(1) << (20 + below(16)));
    default:
        return value_of(other, any_field(other));
    }
}

/* Sums overflow, and divisors vanish, only if all their parts do. */
static void set_column(const struct piece *example, size_t field)
{
    uint128 value = telling_value(value_of(example, field));

    for (size_t index = 0; index < count; index++)
        if (pieces[index].type == example->type)
            set_field(&pieces[index], field, value);
}

static void add_awkward_text(struct piece *piece)
{
    static const char *const texts[] = {
        "\"",   "\\", "\n", "\x1b[2J", "</script>", "\xff",         "\xc2\x9b", "\xed\xa0\x80",
        "%s%n", ",",  ";",  "/../",    " -> ",      "\xe6\x97\xa5", "&<",       "9999999999999999999"};
    const char *text = texts[below(COUNT_OF(texts))], *bytes = piece->bytes.bytes;
    size_t at = below(piece->bytes.length);

    while (at + 1 < piece->bytes.length && (bytes[at] < 'a' || bytes[at + 1] < 'a'))
        at++;

    /* Either before two letters, or in place of all the text from there. */
    size_t replaced = below(4) ? 0 : strnlen(bytes + at, piece->bytes.length - at);

    replace(piece, (struct cursor){bytes + at, bytes + at + replaced, false}, text, below(8) ? strlen(text) : 0);
}

static void copy_process(uint64_t id)
{
    uint64_t new_id = id + below(2);

    for (size_t index = 0, end = count; index < end; index++)
        if (pieces[index].id == id)
            insert(count, pieces[index].type, new_id, pieces[index].bytes.bytes, pieces[index].bytes.length);
}

static void erase_type(uint32_t type)
{
    for (size_t index = count; index-- > 0;)
        if (pieces[index].type == type)
            erase(index);
}

/* The first record of a type is likelier than the rest, or the many sites and nodes would get all the attention. */
static size_t any_place(void)
{
    size_t place = below(count);

    for (size_t tries = below(2) * 16; tries > 0 && place > 0 && pieces[place - 1].type == pieces[place].type; tries--)
        place = below(count);
    return place;
}

static void mutate_once(void)
{
    size_t place = any_place();
    struct piece *piece = &pieces[place];
    size_t field = any_field(piece);
    uint64_t choice = below(40);

    if (choice < 22) {
        set_field(piece, field, telling_value(value_of(piece, field)));
    } else if (choice < 28) {
        set_column(piece, field);
    } else if (choice < 31) {
        add_awkward_text(piece);
    } else if (choice < 33) {
        buffer_reserve(&piece->bytes, ROOM_BYTES);
        piece->bytes.length =
            LLVMFuzzerMutate((uint8_t *)piece->bytes.bytes, piece->bytes.length, piece->bytes.length + ROOM_BYTES);
    } else if (choice < 36) {
        insert(below(2) ? place : below(count), piece->type, piece->id, piece->bytes.bytes, piece->bytes.length);
    } else if (choice == 36) {
        erase(place);
    } else if (choice == 37) {
        erase_type(piece->type);
    } else if (choice == 38) {
        piece->id = pieces[below(count)].id;
    } else {
        copy_process(piece->id);
    }
}

static struct buffer write_pieces(void)
{
    struct buffer image = {0};
    struct writer writer = {.out = &image};

    image_begin(&image, 1);
    for (size_t index = 0; index < count; index++) {
        if (writer.id != pieces[index].id)
            writer_close(&writer);
        writer.id = pieces[index].id;
        writer_record(&writer, (enum chunk_type)pieces[index].type);
        buffer_append(&writer.record, pieces[index].bytes.bytes, pieces[index].bytes.length);
        buffer_free(&pieces[index].bytes);
    }
    count = 0;
    writer_close(&writer);
    image_end(&image);
    return image;
}

/* What no writer would make: a chunk with no record, or one that ends inside a record. */
static void shorten_chunk(struct buffer *image)
{
    struct chunk_header header;
    size_t at = 0, chunks = 0;

    for (size_t next = HEADER_BYTES; next < image->length; next += HEADER_BYTES + header.length) {
        memcpy(&header, image->bytes + next, sizeof header);
        at = below(++chunks) == 0 ? next : at;
    }
    memcpy(&header, image->bytes + at, sizeof header);

    char *payload = image->bytes + at + HEADER_BYTES, *end = payload + header.length;

    header.length = (uint32_t)(below(2) * below(header.length));
    header.payload_crc = crc32_of(payload, header.length);
    header.crc = crc32_of(&header, HEADER_CHECKED_BYTES);
    memcpy(image->bytes + at, &header, sizeof header);
    memmove(payload + header.length, end, (size_t)(image->bytes + image->length - end));
    image->length -= (size_t)(end - payload) - header.length;
}

size_t mutate_profile(char *bytes, size_t length, size_t most, uint64_t seed)
{
    struct reader reader;

    state = seed;
    reader_open(&reader, bytes, length);
    for (struct chunk chunk; reader_next(&reader, &chunk);)
        for (struct cursor record; take_record(&chunk.records, &record);)
            insert(count, chunk.type, chunk.id, record.next, (size_t)(record.end - record.next));
    for (uint64_t left = 1 + below(4); left > 0 && count > 0; left--)
        mutate_once();

    struct buffer image = write_pieces();

    if (below(24) == 0)
        shorten_chunk(&image);
    if (image.length <= most)
        memcpy(bytes, image.bytes, length = image.length);
    buffer_free(&image);
    return length;
}
