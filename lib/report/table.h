/* Text laid out for a terminal. Everything given here is escaped, so names may hold anything. */
#ifndef LAPSE_REPORT_TABLE_H
#define LAPSE_REPORT_TABLE_H

#include "report/page.h"

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_ALERT,
};

void put_styled(struct page *page, enum style style, const char *text);

/* Puts `text` in at most `room` columns, by leaving out its middle. On a page with no limit it is put whole. */
void put_fitted(struct page *page, enum style style, const char *text, size_t room);

/* What is left of a line after `used` columns. */
size_t room_after(const struct page *page, size_t used);

/* Puts `lead` and `text` and ends the line, breaking at spaces and indenting past `lead`. */
void put_paragraph(struct page *page, enum style style, const char *lead, const char *text);

void put_heading(struct page *page, const char *heading);

/* put_paragraph() for a line that was built in a buffer, which it empties. */
void put_line(struct page *page, const char *lead, struct buffer *line);

/* How many of a section's `count` items to show. end_section() says how many were left out. */
size_t items_to_show(const struct page *page, size_t count);
void end_section(struct page *page, size_t left_out);

void add_thread_title(const struct page *page, struct buffer *line, const struct profile_thread *thread);

#define TABLE_COLUMNS 12

/* Right-aligned figures, then a name. With the name last, no name can push a figure out of line. */
struct table_row {
    const char *cells[TABLE_COLUMNS];
    const char *name, *remark;
    uint32_t indent;
    enum style style;
};

struct table_column {
    const char *heading; /* NULL to leave the column out */
    unsigned spare;      /* on a narrow terminal, columns go in falling order of this; never at 0 */
};

struct table {
    struct table_column columns[TABLE_COLUMNS];
    const char *name_heading;
    size_t row_count;
    /* Called twice for each row, to measure and to print. What it points to must last until the next call. */
    void (*describe)(void *context, size_t index, struct table_row *row);
    void *context;
};

void put_table(struct page *page, const struct table *table);

#endif
