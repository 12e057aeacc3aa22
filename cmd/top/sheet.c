#include "top/sheet.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "text/escape.h"
#include "text/utf8.h"

#define ELLIPSIS "..."
#define LONGEST_PRINT_BYTES 512

size_t sheet_step(const char **text, uint32_t *code)
{
    size_t length = utf8_decode(*text, code);
    int columns = length > 0 && *code >= 0x80 ? wcwidth((wchar_t)*code) : 1;

    *text += GREATER(length, 1);
    if (length > 0 && columns >= 0)
        return (size_t)columns;
    *code = '?';
    return 1;
}

static const char *escaped(struct sheet *sheet, const char *text)
{
    sheet->scratch.length = 0;
    escape_for_terminal(&sheet->scratch, text);
    return buffer_text(&sheet->scratch);
}

static size_t width_between(const char *start, const char *end)
{
    size_t width = 0;

    for (uint32_t code; start < end;)
        width += sheet_step(&start, &code);
    return width;
}

static void put_escaped(struct sheet *sheet, enum ink ink, const char *start, const char *end)
{
    buffer_append(&sheet->text, &(char){(char)ink}, 1);
    buffer_append(&sheet->text, start, (size_t)(end - start));
    sheet->column += width_between(start, end);
}

size_t sheet_measure(struct sheet *sheet, const char *text)
{
    const char *shown = escaped(sheet, text);

    return width_between(shown, shown + strlen(shown));
}

void sheet_put(struct sheet *sheet, enum ink ink, const char *text)
{
    const char *shown = escaped(sheet, text);

    put_escaped(sheet, ink, shown, shown + strlen(shown));
}

void sheet_print(struct sheet *sheet, enum ink ink, const char *format, ...)
{
    char text[LONGEST_PRINT_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    sheet_put(sheet, ink, text);
}

void sheet_put_fitted(struct sheet *sheet, enum ink ink, const char *text, size_t room)
{
    const char *start = escaped(sheet, text), *end = start + strlen(start), *head_end = start, *tail = start;
    size_t width = width_between(start, end), passed = 0;

    if (width <= room || room <= strlen(ELLIPSIS)) {
        put_escaped(sheet, ink, start, end);
        return;
    }
    /* C++ names tend to differ at both ends. */
    size_t tail_room = (room - strlen(ELLIPSIS)) / 2, head_room = room - strlen(ELLIPSIS) - tail_room;

    for (uint32_t code; width - passed > tail_room;) {
        passed += sheet_step(&tail, &code);
        head_end = passed <= head_room ? tail : head_end;
    }
    put_escaped(sheet, ink, start, head_end);
    buffer_add(&sheet->text, ELLIPSIS);
    sheet->column += strlen(ELLIPSIS);
    put_escaped(sheet, ink, tail, end);
}

void sheet_pad(struct sheet *sheet, enum ink ink, size_t column)
{
    sheet_put(sheet, ink, "");
    for (; sheet->column < column; sheet->column++)
        buffer_add(&sheet->text, " ");
}

void sheet_end_line(struct sheet *sheet)
{
    buffer_add(&sheet->text, "\n");
    sheet->column = 0;
    sheet->line++;
}

size_t sheet_room(const struct sheet *sheet)
{
    return subtract_or_zero(sheet->width, sheet->column);
}

bool sheet_failed(const struct sheet *sheet)
{
    return sheet->text.failed || sheet->scratch.failed;
}

void sheet_free(struct sheet *sheet)
{
    buffer_free(&sheet->text);
    buffer_free(&sheet->scratch);
}
