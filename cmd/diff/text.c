/* A comparison for a terminal. */
#include <string.h>

#include "diff/wording.h"
#include "report/table.h"

struct listing {
    const struct comparison *comparison;
    struct cells cells;
};

static void describe(void *context, size_t index, struct table_row *row)
{
    struct listing *listing = context;
    const struct change *change = change_at(listing->comparison, index);

    listing->cells = cells_of(listing->comparison, change);
    for (size_t column = 0; column < DIFF_COLUMNS; column++)
        row->cells[column] = listing->cells.figures[column].text;
    row->name = change->name;
    row->remark = listing->cells.remark;
    row->style = change->verdict == VERDICT_SLOWER   ? STYLE_ALERT
                 : change->verdict == VERDICT_FASTER ? STYLE_STRONG
                 : change->verdict == VERDICT_NOISE  ? STYLE_FAINT
                                                     : STYLE_PLAIN;
}

static void put_changes(struct page *page, const struct diff *diff)
{
    static const unsigned spares[DIFF_COLUMNS] = {[COLUMN_INTERVAL] = 1, [COLUMN_MEASURED] = 2};
    struct listing listing = {.comparison = &diff->comparison};
    struct table table = {
        .name_heading = "site", .row_count = rows_to_show(diff), .describe = describe, .context = &listing};

    for (size_t column = 0; column < DIFF_COLUMNS; column++)
        if (!spares[column] || !comparison_has_too_few_runs(&diff->comparison))
            table.columns[column] = (struct table_column){column_headings[column], spares[column]};
    if (table.row_count > 0)
        put_table(page, &table);
}

void diff_as_text(struct page *page, const struct diff *diff)
{
    struct buffer line = {0}, notes = {0};

    say_side(&line, diff, SIDE_BASE);
    put_line(page, "Base     ", &line);
    say_side(&line, diff, SIDE_NEW);
    put_line(page, "New      ", &line);
    say_method(&line, diff);
    put_line(page, "Figure   ", &line);
    buffer_add(&page->out, "\n");
    put_changes(page, diff);
    say_rows_left_out(&line, diff);
    if (line.length > 0)
        put_line(page, " ", &line);
    buffer_add(&page->out, "\n");
    say_notes(&notes, diff);
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1)
        put_paragraph(page, STYLE_STRONG, "Note     ", notes.bytes + at);
    say_result(&line, diff);
    put_line(page, "Result   ", &line);
    say_gate(&line, diff);
    if (line.length > 0)
        put_line(page, "Gate     ", &line);
    page->out.failed |= notes.failed;
    buffer_free(&line);
    buffer_free(&notes);
}
