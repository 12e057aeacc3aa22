/* What must hold of an output, by the standards alone. */
#include <ctype.h>

#include "fuzz.h"

/* The table of well-formed sequences in the Unicode standard. Returns 0 for any other. */
static size_t character_bytes(const unsigned char *text, size_t left)
{
    unsigned lead = text[0];
    size_t length = lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
    unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

    for (size_t at = 1; at < length; at++, least = 0x80, most = 0xbf)
        if (at >= left || text[at] < least || text[at] > most)
            return 0;
    return length;
}

bool is_utf8(const char *text, size_t length)
{
    for (size_t at = 0, bytes; at < length; at += bytes)
        if (!(bytes = character_bytes((const unsigned char *)text + at, length - at)))
            return false;
    return true;
}

bool is_printable(const struct buffer *text, const char *allowed)
{
    const unsigned char *bytes = (const unsigned char *)text->bytes;

    for (size_t at = 0; at < text->length; at++) {
        bool is_low = bytes[at] < 0x20 || bytes[at] == 0x7f;
        bool is_high = at > 0 && bytes[at - 1] == 0xc2 && bytes[at] < 0xa0;

        if (is_high || (is_low && (!bytes[at] || !strchr(allowed, bytes[at]))))
            return false;
    }
    return is_utf8(text->bytes, text->length);
}

/* Each of these returns what follows its part of RFC 8259, or NULL. */

static const char *past_space(const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

static const char *past_digits(const char *at)
{
    const char *start = at;

    while (*at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

static const char *past_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : past_digits(at);
    if (at && *at == '.')
        at = past_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = past_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static const char *past_string(const char *at)
{
    if (*at != '"')
        return NULL;
    for (at++; *at != '"'; at++) {
        if ((unsigned char)*at < 0x20)
            return NULL;
        if (*at != '\\')
            continue;
        if (!*++at || !strchr("\"\\/bfnrtu", *at))
            return NULL;
        for (int digits = *at == 'u' ? 4 : 0; digits > 0; digits--)
            if (!isxdigit((unsigned char)*++at))
                return NULL;
    }
    return at + 1;
}

static const char *past_value(const char *at);

static const char *past_members(const char *at, char end)
{
    if (*past_space(at + 1) == end)
        return past_space(at + 1) + 1;
    do {
        at = past_space(at + 1);
        if (end == '}' && (!(at = past_string(at)) || *(at = past_space(at)) != ':'))
            return NULL;
        if (!(at = past_value(at + (end == '}'))))
            return NULL;
    } while (*(at = past_space(at)) == ',');
    return *at == end ? at + 1 : NULL;
}

static const char *past_value(const char *at)
{
    at = past_space(at);

    const char *word = *at == 't' ? "true" : *at == 'f' ? "false" : *at == 'n' ? "null" : NULL;

    if (word)
        return strncmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
    if (*at == '{' || *at == '[')
        return past_members(at, *at == '{' ? '}' : ']');
    return *at == '"' ? past_string(at) : past_number(at);
}

bool is_json(struct buffer *text)
{
    const char *end = past_value(buffer_text(text));

    return end && past_space(end) == text->bytes + text->length && is_utf8(text->bytes, text->length);
}
