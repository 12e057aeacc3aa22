#include "text/utf8.h"

#include <string.h>

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

size_t utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text[0];

    *code = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc0 || lead > 0xf4)
        return 0;

    size_t length = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);

    *code = lead & 0x7fU >> length;
    for (size_t at = 1; at < length; at++) {
        if (!is_continuation(text[at]))
            return 0;
        *code = *code << 6 | ((unsigned char)text[at] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;

    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

size_t utf8_prefix_length(const char *text, size_t most_bytes)
{
    size_t length = strnlen(text, most_bytes);

    for (int backed = 0; backed < 3 && length > 0 && is_continuation(text[length]); backed++)
        length--;
    return length;
}

void utf8_copy(char *to, size_t capacity, const char *text)
{
    size_t length = strnlen(text, capacity);
    const char *ending = "";

    if (length == capacity) {
        ending = "...";
        length = utf8_prefix_length(text, capacity - sizeof "...");
    }
    memcpy(to, text, length);
    memcpy(to + length, ending, strlen(ending) + 1);
}
