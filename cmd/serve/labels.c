#include "serve/labels.h"

#include <ctype.h>

#include "text/utf8.h"

static bool reads_as_spelled_byte(const char *text)
{
    return text[0] == '\\' && text[1] == 'x' && isxdigit((unsigned char)text[2]) && isxdigit((unsigned char)text[3]);
}

/* Returns how many bytes of `text` it used. */
static size_t add_character(struct buffer *out, const char *text)
{
    uint32_t code;
    size_t length = utf8_decode(text, &code);

    if (*text == '\n') {
        buffer_add(out, "\\n");
        return 1;
    }
    if (length == 0 || code < 0x20 || (code >= 0x7f && code < 0xa0) || reads_as_spelled_byte(text)) {
        buffer_printf(out, "\\\\x%02x", (unsigned char)*text);
        return 1;
    }
    if (code == '"' || code == '\\')
        buffer_add(out, "\\");
    buffer_append(out, text, length);
    return length;
}

void label_add(struct buffer *out, const char *key, const char *value)
{
    if (!*value)
        return;
    buffer_printf(out, ",%s=\"", key);
    while (*value)
        value += add_character(out, value);
    buffer_add(out, "\"");
}
