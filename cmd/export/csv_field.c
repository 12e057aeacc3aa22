#include "export/csv_field.h"

#include <string.h>

#include "text/utf8.h"

#define FULL_WIDTH_OFFSET 0xfee0 /* from an ASCII sign to its East Asian form, which some spreadsheets take alike */

static bool needs_guard(const char *text)
{
    const char *start = text + strspn(text, " \t\r\n"); /* a spreadsheet may trim these first */
    uint32_t code;

    if (*text && strchr("'\t\r\n", *text))
        return true;
    if (!*start || utf8_decode(start, &code) == 0)
        return false;
    code -= code > FULL_WIDTH_OFFSET ? FULL_WIDTH_OFFSET : 0;
    return code == '=' || code == '+' || code == '-' || code == '@';
}

void csv_field(struct buffer *out, const char *text, enum csv_guard guard)
{
    bool guarded = guard == CSV_GUARDED && needs_guard(text);
    /* Spreadsheets part fields at semicolons and tabs too, and what followed one would start a cell unguarded. */
    bool quoted = guarded || text[strcspn(text, "\",;\t\r\n")];
    const char *unwritten = text;

    buffer_add(out, guarded ? "\"'" : quoted ? "\"" : "");
    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);

        if (length > 0 && code != '"' && code != 0x7f && (code >= ' ' || strchr("\t\r\n", *text))) {
            text += length;
            continue;
        }
        buffer_append(out, unwritten, (size_t)(text - unwritten));
        if (*text == '"')
            buffer_add(out, "\"\"");
        else
            buffer_printf(out, "\\x%02x", (unsigned char)*text);
        unwritten = ++text;
    }
    buffer_append(out, unwritten, (size_t)(text - unwritten));
    buffer_add(out, quoted ? "\"" : "");
}
