#include "text/escape.h"

#include <string.h>

#include "text/utf8.h"

static bool is_control(uint32_t code)
{
    bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

    return code < 0x20 || (code >= 0x7f && code < 0xa0) || breaks_or_reorders;
}

static const char *skip_plain(const char *text)
{
    while ((unsigned char)*text >= ' ' && (unsigned char)*text < 0x7f && *text != '"' && *text != '\\')
        text++;
    return text;
}

static void escape(struct buffer *out, const char *text, bool json)
{
    const char *unwritten = text;

    while (*(text = skip_plain(text))) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        bool quotes = json && (code == '"' || code == '\\');

        if (length > 0 && !is_control(code) && !quotes) {
            text += length;
            continue;
        }
        buffer_append(out, unwritten, (size_t)(text - unwritten));
        if (length == 0)
            buffer_printf(out, json ? "\\\\x%02x" : "\\x%02x", (unsigned char)*text);
        else if (quotes)
            buffer_printf(out, "\\%c", *text);
        else if (code == '\n' || code == '\t')
            buffer_add(out, code == '\n' ? "\\n" : "\\t");
        else
            buffer_printf(out, json || code >= 0x80 ? "\\u%04x" : "\\x%02x", code);
        text += GREATER(length, 1);
        unwritten = text;
    }
    buffer_append(out, unwritten, (size_t)(text - unwritten));
}

void escape_for_terminal(struct buffer *out, const char *text)
{
    escape(out, text, false);
}

void escape_for_json(struct buffer *out, const char *text)
{
    buffer_add(out, "\"");
    escape(out, text, true);
    buffer_add(out, "\"");
}

void escape_for_shell(struct buffer *out, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./";

    if (*text && !text[strspn(text, plain)]) {
        buffer_add(out, text);
        return;
    }
    buffer_add(out, "'");
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add(out, "'\\''");
        else
            buffer_append(out, text, 1);
    }
    buffer_add(out, "'");
}
