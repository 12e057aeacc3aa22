#include "report/table.h"

#include <string.h>
#include <wchar.h>

#include "text/escape.h"
#include "text/utf8.h"

#define GAP 2
#define INDENT_STEP 2
#define DEEPEST_INDENT 20
#define LEAST_NAME_ROOM 12
#define WANTED_NAME_ROOM 40

static void put_spaces(struct page *page, size_t count)
{
    char *spaces = buffer_grow(&page->out, count);

    if (spaces)
        memset(spaces, ' ', count);
}

static const char *escaped(struct page *page, const char *text)
{
    page->scratch.length = 0;
    escape_for_terminal(&page->scratch, text);
    return buffer_text(&page->scratch);
}

/* Steps over one character of escaped text, and returns the columns that it takes. */
static size_t step(const char **text)
{
    uint32_t code;
    size_t length = utf8_decode(*text, &code);
    int columns = code < 0x80 ? 1 : wcwidth((wchar_t)code);

    *text += GREATER(length, 1);
    return columns < 0 ? 1 : (size_t)columns;
}

static size_t width_between(const char *start, const char *end)
{
    size_t width = 0;

    while (start < end)
        width += step(&start);
    return width;
}

static size_t width_of(struct page *page, const char *text)
{
    size_t plain = 0;

    while ((unsigned char)text[plain] >= ' ' && (unsigned char)text[plain] < 0x7f)
        plain++;
    if (!text[plain])
        return plain;

    const char *shown = escaped(page, text);

    return width_between(shown, shown + strlen(shown));
}

static void begin_style(struct page *page, enum style style)
{
    static const char *const codes[] = {"", "\033[1m", "\033[2m", "\033[1;31m"};

    if (page->options->colour)
        buffer_add(&page->out, codes[style]);
}

static void end_style(struct page *page, enum style style)
{
    if (page->options->colour && style != STYLE_PLAIN)
        buffer_add(&page->out, "\033[0m");
}

void put_styled(struct page *page, enum style style, const char *text)
{
    begin_style(page, style);
    escape_for_terminal(&page->out, text);
    end_style(page, style);
}

size_t room_after(const struct page *page, size_t used)
{
    if (page->options->width == 0 || page->options->wide)
        return SIZE_MAX;
    return GREATER(subtract_or_zero(page->options->width, used), LEAST_NAME_ROOM);
}

void put_fitted(struct page *page, enum style style, const char *text, size_t room)
{
    size_t width = room == SIZE_MAX ? 0 : width_of(page, text);

    if (width <= room) {
        put_styled(page, style, text);
        return;
    }
    /* C++ names tend to differ at both ends. */
    size_t tail_room = (room - 3) * 2 / 5, head_room = room - 3 - tail_room, passed = 0;
    const char *whole = escaped(page, text), *head_end = whole, *next = whole;

    while (width - passed > tail_room) {
        passed += step(&next);
        head_end = passed <= head_room ? next : head_end;
    }
    begin_style(page, style);
    buffer_append(&page->out, whole, (size_t)(head_end - whole));
    buffer_printf(&page->out, "...%s", next);
    end_style(page, style);
}

void put_paragraph(struct page *page, enum style style, const char *lead, const char *text)
{
    size_t indent = strlen(lead), room = page->options->width ? page->options->width : SIZE_MAX, used = indent;

    put_styled(page, style, lead);
    for (const char *start = escaped(page, text), *end; *start; start = end) {
        size_t spaces = strspn(start, " ");

        end = start + spaces + strcspn(start + spaces, " ");
        if (used > indent && used + width_between(start, end) > room) {
            buffer_add(&page->out, "\n");
            put_spaces(page, indent);
            used = indent;
            start += spaces;
        }
        buffer_append(&page->out, start, (size_t)(end - start));
        used += width_between(start, end);
    }
    buffer_add(&page->out, "\n");
}

static struct table_row describe(const struct table *table, size_t index)
{
    struct table_row row = {.remark = ""};

    table->describe(table->context, index, &row);
    return row;
}

/* A column that is left out has width 0. Returns the width of them all. */
static size_t measure(struct page *page, const struct table *table, size_t widths[TABLE_COLUMNS])
{
    size_t total = 0, longest_name = 0;

    for (size_t column = 0; column < TABLE_COLUMNS; column++)
        widths[column] = table->columns[column].heading ? strlen(table->columns[column].heading) : 0;
    for (size_t index = 0; index < table->row_count; index++) {
        struct table_row row = describe(table, index);

        for (size_t column = 0; column < TABLE_COLUMNS; column++) {
            size_t width = widths[column] && row.cells[column] ? width_of(page, row.cells[column]) : 0;

            widths[column] = GREATER(widths[column], width);
        }
        longest_name = GREATER(longest_name, (size_t)row.indent * INDENT_STEP + strlen(row.name) + strlen(row.remark));
    }
    for (size_t column = 0; column < TABLE_COLUMNS; column++)
        total += widths[column] ? widths[column] + GAP : 0;
    while (room_after(page, total + 1) < LESSER(longest_name, WANTED_NAME_ROOM)) {
        size_t least_needed = 0;

        for (size_t column = 1; column < TABLE_COLUMNS; column++)
            if (widths[column] && table->columns[column].spare > table->columns[least_needed].spare)
                least_needed = column;
        if (least_needed == 0)
            break;
        total -= widths[least_needed] + GAP;
        widths[least_needed] = 0;
    }
    return total;
}

static void put_row(struct page *page, const struct table_row *row, const size_t widths[TABLE_COLUMNS], size_t used)
{
    size_t deepest = LESSER(room_after(page, used) / 2 / INDENT_STEP, DEEPEST_INDENT);

    put_spaces(page, 1);
    for (size_t column = 0; column < TABLE_COLUMNS; column++) {
        const char *cell = row->cells[column] ? row->cells[column] : "";

        if (widths[column]) {
            put_spaces(page, widths[column] - width_of(page, cell));
            put_styled(page, row->style, cell);
            put_spaces(page, GAP);
        }
    }

    size_t line_start = page->out.length;

    put_spaces(page, LESSER(row->indent, deepest) * INDENT_STEP);
    if (row->indent > deepest)
        buffer_printf(&page->out, "[%u] ", row->indent + 1);
    put_fitted(page, row->style, row->name,
               room_after(page, used + 1 + (page->out.length - line_start) + strlen(row->remark)));
    if (row->remark[0])
        put_styled(page, STYLE_FAINT, row->remark);
    buffer_add(&page->out, "\n");
    page_spill(page);
}

void put_table(struct page *page, const struct table *table)
{
    size_t widths[TABLE_COLUMNS], used = measure(page, table, widths);
    struct table_row headings = {.name = table->name_heading, .remark = "", .style = STYLE_FAINT};

    for (size_t column = 0; column < TABLE_COLUMNS; column++)
        headings.cells[column] = table->columns[column].heading;
    put_row(page, &headings, widths, used);
    for (size_t index = 0; index < table->row_count && !page->error; index++) {
        struct table_row row = describe(table, index);

        put_row(page, &row, widths, used);
    }
}
