/* The screen of help. */
#include "top/views.h"

#define TERM_WIDTH 16

static const struct {
    const char *term, *meaning; /* a heading has no meaning */
} lines[] = {
    {"Keys", NULL},
    {"1 2 3 Tab", "spans, missed deadlines, threads"},
    {"t", "tree or flat list"},
    {"w", "last interval or whole run"},
    {"s S", "sort by the next or the previous column"},
    {"/", "filter by name, with * and ?; Esc clears the filter"},
    {"Up Down", "move; also j, k, PgUp, PgDn, Home and End"},
    {"Left Right", "fold or unfold; Enter does either"},
    {"- +", "fold or unfold all"},
    {"Space", "refresh now"},
    {"l", "list the programs that are recording"},
    {"? h", "this help"},
    {"q", "quit"},
    {"Columns", NULL},
    {"total, self", "share of the interval in a span, with and without its children"},
    {"count, per s", "spans that ended in the interval"},
    {"p50 to max", "their durations, within 2%"},
    {"missed, in all", "past the deadline, in the interval and in the whole run"},
    {"of all, worst", "the whole run's share of misses, and its longest span"},
    {"busy, wait", "a thread's share of the interval in spans: working, waiting"},
    {"open", "how long it has been in its innermost span"},
};

void help_put(struct sheet *sheet, struct scroll *scroll)
{
    ptrdiff_t wanted = (ptrdiff_t)scroll->first + scroll->move;

    *scroll = (struct scroll){
        .first = LESSER((size_t)GREATER(wanted, 0), subtract_or_zero(COUNT_OF(lines), sheet->height)),
        .page = sheet->height,
        .row_count = COUNT_OF(lines),
    };
    for (size_t index = scroll->first; index < COUNT_OF(lines); index++) {
        if (lines[index].meaning) {
            sheet_print(sheet, INK_STRONG, " %-*s", TERM_WIDTH, lines[index].term);
            sheet_put(sheet, INK_PLAIN, lines[index].meaning);
        } else {
            sheet_put(sheet, INK_HEADING, lines[index].term);
        }
        sheet_end_line(sheet);
    }
}
