#include "export/protobuf.h"

#include <string.h>

#include "format/span_code.h"
#include "text/escape.h"

#define LONGEST_NUMBER_BYTES 10

enum wire_type {
    WIRE_NUMBER,
    WIRE_EIGHT_BYTES,
    WIRE_WITH_LENGTH,
};

static void put_field(struct buffer *out, unsigned field, enum wire_type type, uint64_t number)
{
    if (!buffer_reserve(out, (size_t)2 * LONGEST_NUMBER_BYTES))
        return;

    char *end = code_number(out->bytes + out->length, field << 3 | type);

    out->length =
        (size_t)((type == WIRE_EIGHT_BYTES ? (char *)mempcpy(end, &number, sizeof number) : code_number(end, number)) -
                 out->bytes);
}

void proto_number(struct buffer *out, unsigned field, uint64_t number)
{
    put_field(out, field, WIRE_NUMBER, number);
}

void proto_packed_number(struct buffer *out, uint64_t number)
{
    if (buffer_reserve(out, LONGEST_NUMBER_BYTES))
        out->length = (size_t)(code_number(out->bytes + out->length, number) - out->bytes);
}

void proto_double(struct buffer *out, unsigned field, double value)
{
    put_field(out, field, WIRE_EIGHT_BYTES, double_bits(value));
}

void proto_text(struct buffer *out, unsigned field, const char *text)
{
    size_t opened = proto_open(out, field);

    escape_for_terminal(out, text);
    proto_close(out, opened);
}

/* It leaves one byte for the length, which is enough for most. */
size_t proto_open(struct buffer *out, unsigned field)
{
    put_field(out, field, WIRE_WITH_LENGTH, 0);
    return out->length;
}

void proto_close(struct buffer *out, size_t opened)
{
    char coded[LONGEST_NUMBER_BYTES];
    size_t length = out->length - opened, more = (size_t)(code_number(coded, length) - coded) - 1;

    if (out->failed || (more > 0 && !buffer_grow(out, more)))
        return;
    if (more > 0)
        memmove(out->bytes + opened + more, out->bytes + opened, length);
    memcpy(out->bytes + opened - 1, coded, more + 1);
}
