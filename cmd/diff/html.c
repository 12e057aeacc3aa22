/* A comparison as one page that needs no script and loads nothing. */
#include <string.h>

#include "diff/wording.h"
#include "html/style.h"
#include "profile/numeric.h"
#include "text/escape.h"

#define LEAST_REACH 0.1 /* of the plot either way, as the logarithm of a ratio */

static const char own_style[] =
    "dl { display: grid; grid-template-columns: auto 1fr; gap: 2px 14px; margin: 8px 0 0; }\n"
    "dt { color: var(--quiet); }\n"
    "dd { margin: 0; overflow-wrap: anywhere; }\n"
    "ul { margin: 0; padding-left: 18px; }\n"
    ".lead { font-size: 16px; font-weight: 600; overflow-wrap: anywhere; }\n"
    ".plot { width: 24%; min-width: 140px; }\n"
    ".plot svg { display: block; width: 100%; height: 16px; overflow: visible; fill: currentColor; }\n"
    ".plot line { stroke: currentColor; stroke-width: 2; }\n"
    ".plot .zero { stroke: var(--quiet); stroke-width: 1; }\n"
    ".plot .limit { stroke: var(--bad); stroke-width: 1; stroke-dasharray: 3 2; }\n"
    "@media (max-width: 600px) { .plot { display: none; } td.name { min-width: 8em; } }\n";

static const char *const verdict_classes[VERDICTS] = {"bad", "good", "warn", "", "", "quiet", "quiet"};

/* For the text of an element, never an attribute. */
static void put_text(struct page *page, const char *text)
{
    page->scratch.length = 0;
    escape_for_terminal(&page->scratch, text);
    for (text = buffer_text(&page->scratch); *text;) {
        size_t plain = strcspn(text, "<>&");

        buffer_append(&page->out, text, plain);
        text += plain;
        if (*text)
            buffer_printf(&page->out, "&#%d;", *text++);
    }
}

/* Empties the line. */
static void put_between(struct page *page, const char *before, struct buffer *line, const char *after)
{
    if (line->length > 0) {
        buffer_add(&page->out, before);
        put_text(page, buffer_text(line));
        buffer_add(&page->out, after);
    }
    page->out.failed |= line->failed;
    line->length = 0;
}

static double stretch_of(double ratio)
{
    return real_log(LESSER(GREATER(ratio + 1, 1e-9), 1e9));
}

/* Wide enough for each major change; an interval may run off the edge. */
static double reach_of(const struct comparison *comparison)
{
    double reach = GREATER(LEAST_REACH, stretch_of(comparison->limit));

    for (size_t index = 0; index < comparison->chosen_count; index++)
        if (change_at(comparison, index)->major)
            reach = GREATER(reach, real_size(stretch_of(change_at(comparison, index)->ratio)));
    return reach * 1.5;
}

static double place_of(double ratio, double reach)
{
    return 50 + 50 * LESSER(GREATER(stretch_of(ratio) / reach, -1), 1);
}

static void put_plot(struct page *page, const struct comparison *comparison, const struct change *change, double reach)
{
    double limit = place_of(comparison->limit, reach);

    buffer_add(&page->out,
               "<svg aria-hidden=\"true\"><line class=\"zero\" x1=\"50%\" x2=\"50%\" y1=\"-6\" y2=\"22\"/>");
    if (change->gate != GATE_NONE)
        buffer_printf(&page->out, "<line class=\"limit\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"-6\" y2=\"22\"/>", limit,
                      limit);
    buffer_printf(&page->out,
                  "<line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"8\" y2=\"8\"/><circle cx=\"%.1f%%\" cy=\"8\" r=\"4\"/></svg>",
                  place_of(change->least, reach), place_of(change->most, reach), place_of(change->ratio, reach));
}

static void put_row(struct page *page, const struct comparison *comparison, const struct change *change, double reach)
{
    struct cells cells = cells_of(comparison, change);
    const char *colour = verdict_classes[change->verdict];

    buffer_add(&page->out, "<tr><td class=\"name\">");
    put_text(page, change->name);
    buffer_add(&page->out, "<span class=\"quiet\">");
    put_text(page, cells.remark);
    buffer_add(&page->out, "</span>");
    for (size_t column = 0; column < DIFF_COLUMNS; column++) {
        if (column <= COLUMN_CHANGE)
            buffer_printf(&page->out, "<td class=\"%s%s\">", colour, column == COLUMN_VERDICT ? " text" : "");
        else
            buffer_add(&page->out, "<td>");
        put_text(page, cells.figures[column].text);
    }
    buffer_printf(&page->out, "<td class=\"plot %s\">", colour);
    if (change->tested)
        put_plot(page, comparison, change, reach);
    buffer_add(&page->out, "\n");
    page_spill(page);
}

static void put_changes(struct page *page, const struct comparison *comparison)
{
    double reach = reach_of(comparison);

    buffer_add(&page->out, "<section><h2>Sites</h2>\n<div class=\"scroll\" tabindex=\"0\"><table>\n"
                           "<thead><tr><th class=\"name\">site");
    for (size_t column = 0; column < DIFF_COLUMNS; column++)
        buffer_printf(&page->out, "<th%s>%s", column == COLUMN_VERDICT ? " class=\"text\"" : "",
                      column_headings[column]);
    buffer_printf(&page->out, "<th class=\"plot\" style=\"text-align: center\">%s</thead>\n<tbody>\n",
                  comparison_has_too_few_runs(comparison) ? "" : "faster | slower");
    for (size_t index = 0; index < comparison->chosen_count; index++)
        put_row(page, comparison, change_at(comparison, index), reach);
    buffer_add(&page->out, "</tbody></table></div></section>\n");
}

static void put_findings(struct page *page, const struct diff *diff)
{
    static const char *const gate_openings[] = {"", "<p class=\"lead good\">", "<p class=\"lead warn\">",
                                                "<p class=\"lead bad\">"};
    struct buffer line = {0};

    buffer_add(&page->out, "<section>");
    say_gate(&line, diff);
    put_between(page, gate_openings[diff_gate(diff)], &line, "</p>\n");
    say_result(&line, diff);
    put_between(page, diff_gate(diff) == GATE_NONE ? "<p class=\"lead\">" : "<p>", &line, "</p>\n");
    buffer_add(&page->out, "<dl>");
    for (size_t side = 0; side < SIDES; side++) {
        buffer_printf(&page->out, "<dt>%s", side_titles[side]);
        say_side(&line, diff, (enum side)side);
        put_between(page, "<dd>", &line, "\n");
    }
    say_method(&line, diff);
    put_between(page, "<dt>Figure<dd>", &line, "</dl></section>\n");
    buffer_free(&line);
}

void diff_as_html(struct page *page, const struct diff *diff)
{
    struct buffer notes = {0};

    buffer_printf(&page->out,
                  "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
                  "'unsafe-inline'\">\n<title>lapse diff</title>\n<style>\n%s%s</style></head>\n"
                  "<body><header><h1>lapse diff</h1></header>\n<main>\n",
                  html_style, own_style);
    put_findings(page, diff);
    put_changes(page, &diff->comparison);
    say_notes(&notes, diff);
    buffer_add(&page->out, notes.length > 0 ? "<section><h2>Notes</h2><ul>\n" : "");
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1) {
        buffer_add(&page->out, "<li>");
        put_text(page, notes.bytes + at);
    }
    buffer_add(&page->out, notes.length > 0 ? "</ul></section>\n" : "");
    buffer_add(&page->out, "</main></body></html>\n");
    page->out.failed |= notes.failed;
    buffer_free(&notes);
}
