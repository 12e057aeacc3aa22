/* A table that scrolls, and whose columns hold still from one refresh to the next. */
#ifndef LAPSE_CMD_TOP_GRID_H
#define LAPSE_CMD_TOP_GRID_H

#include "report/units.h"
#include "top/sheet.h"

#define GRID_COLUMNS 12

/* Least widths, which fit all usual values. */
enum {
    PERCENT_WIDTH = 5,
    RATE_WIDTH = 5,
    COUNT_WIDTH = 7,
    DURATION_WIDTH = 7,
    ID_WIDTH = 7,
};

struct grid_column {
    const char *heading; /* NULL to leave the column out */
    unsigned width;
    unsigned spare; /* on a narrow terminal, columns go in falling order of this; never at 0 */
    bool sorted;
};

/* Right-aligned cells, then a name. With the name last, no name can push a figure out of line. */
struct grid_row {
    struct phrase cells[GRID_COLUMNS], remark;
    enum ink ink, inks[GRID_COLUMNS]; /* a cell with none has the row's */
    const char *mark, *name;
    uint32_t indent;
};

struct grid_table {
    struct grid_column columns[GRID_COLUMNS];
    const char *name_heading, *when_empty;
    size_t row_count;
    size_t longest_name; /* roughly; spare columns make way for it, up to a point */
    /* Only called for rows in sight. What it points to must last until the next call. */
    void (*describe)(void *context, size_t index, struct grid_row *row);
    uint64_t (*key_of)(void *context, size_t index);
    void *context;
};

/* Starts zeroed. Set `move`, and the next grid_put() sets the rest. */
struct scroll {
    ptrdiff_t move;
    size_t cursor, first, page, row_count;
    uint64_t key; /* of the row under the cursor */
    bool follows; /* the cursor stays with that row as the order changes */
};

/* Fills what is left of the sheet. With no `scroll`, there is no cursor. */
void grid_put(struct sheet *sheet, const struct grid_table *grid, struct scroll *scroll);

/* A cell that says a rate, as 0.25, 120 or 2.5k. */
struct phrase say_rate(double per_second);

/* Fills the cells of missed deadlines, and colours them and the row. */
void grid_show_misses(struct grid_row *row, size_t column, uint64_t missed, size_t column_in_all, uint64_t in_all);

#endif
