/* A comparison in GitHub's Markdown, for a comment or the summary of a CI job. */
#include <string.h>

#include "diff/wording.h"
#include "text/escape.h"

/* GitHub links mentions, issues and addresses even where they are escaped, but not in code. So all that may hold the
 * user's text goes in code, whose fence is longer than any row of backticks in it. */
static void put_code(struct page *page, const char *text, bool in_table)
{
    size_t fence = 1;

    page->scratch.length = 0;
    escape_for_terminal(&page->scratch, text);
    text = buffer_text(&page->scratch);
    for (const char *at = strchr(text, '`'); at; at = strchr(at + strspn(at, "`"), '`'))
        fence = GREATER(fence, strspn(at, "`") + 1);

    const char *padding = fence > 1 || !*text || *text == ' ' ? " " : "";

    for (size_t tick = 0; tick < fence; tick++)
        buffer_add(&page->out, "`");
    buffer_add(&page->out, padding);
    for (; *text; text++) {
        buffer_add(&page->out, in_table && *text == '|' ? "\\" : "");
        buffer_append(&page->out, text, 1);
    }
    buffer_add(&page->out, padding);
    for (size_t tick = 0; tick < fence; tick++)
        buffer_add(&page->out, "`");
}

/* Empties the line. */
static void put_item(struct page *page, const char *title, struct buffer *line, bool has_names)
{
    if (line->length > 0) {
        buffer_printf(&page->out, "- **%s:** ", title);
        if (has_names)
            put_code(page, buffer_text(line), false);
        else
            buffer_add(&page->out, buffer_text(line));
        buffer_add(&page->out, "\n");
    }
    page->out.failed |= line->failed;
    line->length = 0;
}

static void put_row(struct page *page, const struct comparison *comparison, const struct change *change)
{
    struct cells cells = cells_of(comparison, change);

    buffer_add(&page->out, "| ");
    put_code(page, change->name, true);
    if (cells.remark[0]) {
        buffer_add(&page->out, " ");
        put_code(page, cells.remark + 1, true);
    }
    for (size_t column = 0; column < DIFF_COLUMNS; column++) {
        const char *stress = change->verdict <= VERDICT_FASTER && column <= COLUMN_CHANGE ? "**" : "";

        buffer_printf(&page->out, " | %s%s%s", stress, cells.figures[column].text, stress);
    }
    buffer_add(&page->out, " |\n");
    page_spill(page);
}

static void put_changes(struct page *page, const struct diff *diff)
{
    buffer_add(&page->out, "\n| site |");
    for (size_t column = 0; column < DIFF_COLUMNS; column++)
        buffer_printf(&page->out, " %s |", column_headings[column]);
    buffer_add(&page->out, "\n|---|");
    for (size_t column = 0; column < DIFF_COLUMNS; column++)
        buffer_add(&page->out, column == COLUMN_VERDICT ? "---|" : "--:|");
    buffer_add(&page->out, "\n");
    for (size_t index = 0; index < rows_to_show(diff); index++)
        put_row(page, &diff->comparison, change_at(&diff->comparison, index));
    buffer_add(&page->out, "\n");
}

void diff_as_markdown(struct page *page, const struct diff *diff)
{
    struct buffer line = {0}, notes = {0};

    buffer_add(&page->out, "### lapse diff\n\n");
    say_gate(&line, diff);
    put_item(page, "Gate", &line, diff_gate(diff) != GATE_PASSED);
    say_result(&line, diff);
    put_item(page, "Result", &line, false);
    for (size_t side = 0; side < SIDES; side++) {
        say_side(&line, diff, (enum side)side);
        put_item(page, side_titles[side], &line, true);
    }
    say_method(&line, diff);
    put_item(page, "Figure", &line, false);
    put_changes(page, diff);
    say_rows_left_out(&line, diff);
    if (line.length > 0)
        buffer_printf(&page->out, "%s\n\n", buffer_text(&line));
    say_notes(&notes, diff);
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1)
        buffer_printf(&page->out, "- %s\n", notes.bytes + at);
    page->out.failed |= line.failed || notes.failed;
    buffer_free(&line);
    buffer_free(&notes);
}
