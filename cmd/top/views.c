#include "top/views.h"

#include <stdio.h>
#include <string.h>

const char *const view_words[] = {"spans", "misses", "threads", NULL};
const char *const sort_words[] = {"total", "self", "count", "mean", "p50", "p99", "max", "name", NULL};

int view_put(struct sheet *sheet, const struct watch *watch, const struct choices *choices, struct scroll *scroll)
{
    const struct interval *interval = watch_interval(watch, choices->whole);

    header_put(sheet, watch, choices);
    if (choices->view == VIEW_MISSES)
        return misses_put(sheet, interval, choices, scroll);
    if (choices->view == VIEW_THREADS)
        return threads_put(sheet, interval, choices, scroll);
    return spans_put(sheet, interval, choices, scroll);
}

static void add_word(struct phrase *remark, const char *first, const char *second)
{
    size_t used = strlen(remark->text);

    /* Over the closing bracket. */
    used -= used > 0;
    snprintf(remark->text + used, sizeof remark->text - used, "%s%.30s%.30s]", used ? ", " : " [", first, second);
}

struct phrase say_remark(const struct interval *interval, const struct interval_row *row, size_t hidden)
{
    const struct profile_site *site = profile_site_at(interval->profile, row->row.site);
    const struct figures *figures = &row->row.figures;
    struct phrase remark = {""};

    if (row->overdue)
        add_word(&remark, "overdue", "");
    /* A short span is open or not by chance, and saying so would only flicker. */
    if (figures->sums.open == 1 && (row->overdue || row->open_for_ns >= figures->sums.max_ns))
        add_word(&remark, "open ", say_duration(row->open_for_ns).text);
    else if (figures->sums.open > 1)
        add_word(&remark, say_count(figures->sums.open).text, " open");
    if (figures->async)
        add_word(&remark, "async", "");
    if (site->kind == LAPSE_WAIT)
        add_word(&remark, "wait", "");
    if (site->flags & LAPSE_LAUNCH)
        add_word(&remark, "launch", "");
    if (figures->sums.estimate.runs > 0)
        add_word(&remark, "estimate", "");
    else if (figures->sums.fast_runs > 0)
        add_word(&remark, "fast", "");
    if (hidden > 0)
        add_word(&remark, say_count(hidden).text, " folded");
    return remark;
}
