#include "top/grid.h"

#include <string.h>

#define GAP 2
#define INDENT_STEP 2
#define DEEPEST_INDENT 20
#define LEAST_NAME_ROOM 12
#define WANTED_NAME_ROOM 22

struct window {
    size_t first, end, cursor;
};

static struct grid_row describe(const struct grid_table *grid, size_t index)
{
    struct grid_row row = {.ink = INK_PLAIN, .mark = "", .name = ""};

    grid->describe(grid->context, index, &row);
    return row;
}

static void move_cursor(const struct grid_table *grid, struct scroll *scroll)
{
    for (size_t index = 0; scroll->follows && index < grid->row_count; index++)
        if (grid->key_of(grid->context, index) == scroll->key)
            scroll->cursor = index;

    ptrdiff_t wanted = (ptrdiff_t)scroll->cursor + scroll->move;

    scroll->cursor = LESSER((size_t)GREATER(wanted, 0), subtract_or_zero(grid->row_count, 1));
    scroll->key = grid->row_count ? grid->key_of(grid->context, scroll->cursor) : 0;
    /* At the top it stays at the top, or the view would wander off by itself. */
    scroll->follows = scroll->move ? scroll->cursor > 0 : scroll->follows;
    scroll->move = 0;
}

static struct window scroll_to_cursor(const struct grid_table *grid, struct scroll *scroll, size_t lines)
{
    move_cursor(grid, scroll);
    scroll->page = GREATER(lines, 1);
    scroll->row_count = grid->row_count;
    scroll->first = LESSER(scroll->first, LESSER(scroll->cursor, subtract_or_zero(grid->row_count, scroll->page)));
    scroll->first = GREATER(scroll->first, subtract_or_zero(scroll->cursor + 1, scroll->page));
    return (struct window){scroll->first, LESSER(scroll->first + scroll->page, grid->row_count), scroll->cursor};
}

/* A column that is left out has width 0. */
static void measure(struct sheet *sheet, const struct grid_table *grid, struct window window,
                    size_t widths[GRID_COLUMNS])
{
    for (size_t column = 0; column < GRID_COLUMNS; column++) {
        const char *heading = grid->columns[column].heading;

        widths[column] = heading ? GREATER(strlen(heading), grid->columns[column].width) : 0;
    }
    for (size_t index = window.first; index < window.end; index++) {
        struct grid_row row = describe(grid, index);

        for (size_t column = 0; column < GRID_COLUMNS; column++) {
            size_t width = widths[column] ? sheet_measure(sheet, row.cells[column].text) : 0;

            widths[column] = GREATER(widths[column], width);
        }
    }
}

static void drop_spare_columns(const struct sheet *sheet, const struct grid_table *grid, size_t widths[GRID_COLUMNS])
{
    size_t usual_room = LESSER(WANTED_NAME_ROOM, sheet->width / 3);
    size_t name_room = GREATER(usual_room, LESSER(grid->longest_name, sheet->width / 5 * 2));

    for (;;) {
        size_t used = 0, least_needed = 0;
        unsigned most_spare = 0;

        for (size_t column = 0; column < GRID_COLUMNS; column++) {
            used += widths[column] ? widths[column] + GAP : 0;
            if (widths[column] && !grid->columns[column].sorted && grid->columns[column].spare > most_spare) {
                most_spare = grid->columns[column].spare;
                least_needed = column;
            }
        }
        if (most_spare == 0 || used + name_room <= sheet->width)
            return;
        widths[least_needed] = 0;
    }
}

static void put_cell(struct sheet *sheet, enum ink around, enum ink ink, const char *text, size_t width)
{
    if (width == 0)
        return;
    sheet_pad(sheet, around, sheet->column + width - sheet_measure(sheet, text));
    sheet_put(sheet, ink, text);
    sheet_pad(sheet, around, sheet->column + GAP);
}

static void put_headings(struct sheet *sheet, const struct grid_table *grid, const size_t widths[GRID_COLUMNS])
{
    for (size_t column = 0; column < GRID_COLUMNS; column++)
        put_cell(sheet, INK_HEADING, grid->columns[column].sorted ? INK_SORTED : INK_HEADING,
                 grid->columns[column].heading, widths[column]);
    sheet_put(sheet, INK_HEADING, grid->name_heading);
    sheet_end_line(sheet);
}

static void put_row(struct sheet *sheet, const struct grid_row *row, const size_t widths[GRID_COLUMNS])
{
    for (size_t column = 0; column < GRID_COLUMNS; column++)
        put_cell(sheet, INK_PLAIN, row->inks[column] ? row->inks[column] : row->ink, row->cells[column].text,
                 widths[column]);

    size_t deepest = LESSER(sheet_room(sheet) / 2 / INDENT_STEP, DEEPEST_INDENT);

    sheet_pad(sheet, INK_PLAIN, sheet->column + LESSER(row->indent, deepest) * INDENT_STEP);
    sheet_put(sheet, row->ink, row->mark);
    if (row->indent > deepest)
        sheet_print(sheet, INK_FAINT, "[%u] ", row->indent + 1);

    size_t room = sheet_room(sheet), room_beside_remark = subtract_or_zero(room, strlen(row->remark.text));

    sheet_put_fitted(sheet, row->ink, row->name, GREATER(room_beside_remark, LESSER(room, LEAST_NAME_ROOM)));
    sheet_put_fitted(sheet, row->ink == INK_ALERT ? INK_ALERT : INK_FAINT, row->remark.text, sheet_room(sheet));
    sheet_end_line(sheet);
}

void grid_put(struct sheet *sheet, const struct grid_table *grid, struct scroll *scroll)
{
    struct window window = {.end = grid->row_count, .cursor = SIZE_MAX};
    size_t widths[GRID_COLUMNS];

    if (scroll)
        window = scroll_to_cursor(grid, scroll, subtract_or_zero(sheet->height, sheet->line + 1));
    measure(sheet, grid, window, widths);
    drop_spare_columns(sheet, grid, widths);
    put_headings(sheet, grid, widths);
    for (size_t index = window.first; index < window.end; index++) {
        struct grid_row row = describe(grid, index);

        if (index == window.cursor)
            sheet_put(sheet, INK_CURSOR, "");
        put_row(sheet, &row, widths);
    }
    if (grid->row_count == 0) {
        sheet_put(sheet, INK_PLAIN, grid->when_empty);
        sheet_end_line(sheet);
    }
}

struct phrase say_rate(double per_second)
{
    return per_second > 0 && per_second < 0.01 ? (struct phrase){"<0.01"} : say_quantity(per_second, "");
}

void grid_show_misses(struct grid_row *row, size_t column, uint64_t missed, size_t column_in_all, uint64_t in_all)
{
    row->cells[column] = say_count(missed);
    row->cells[column_in_all] = say_count(in_all);
    if (missed > 0)
        row->ink = INK_ALERT;
    else if (in_all > 0)
        row->inks[column_in_all] = INK_WARNING;
}
