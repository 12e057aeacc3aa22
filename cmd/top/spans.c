/* The view of spans, as a tree that folds or as a flat list. */
#include <string.h>

#include "top/views.h"

#define STRONG_PERCENT 10

enum {
    TOTAL,
    SELF,
    COUNT,
    RATE,
    MEAN,
    P50,
    P99,
    P999,
    MAX,
    MISSED,
    IN_ALL,
    WORK,
};

struct line {
    const struct interval_row *row;
    size_t below; /* rows in the tree under it */
    bool folded, hides_alert;
};

struct listing {
    const struct interval *interval;
    struct buffer lines;
    size_t longest_name;
    bool flat;
};

static const struct line *line_at(const struct listing *listing, size_t index)
{
    return &BUFFER_ITEMS(&listing->lines, struct line)[index];
}

static bool is_alert(const struct interval_row *row)
{
    return row->row.figures.sums.missed > 0 || row->overdue;
}

static void fold_into_lines(struct listing *listing, const struct buffer *all, const struct choices *choices)
{
    const struct interval_row *rows = BUFFER_ITEMS(all, struct interval_row);
    size_t count = BUFFER_COUNT(all, struct interval_row);

    for (size_t index = 0; index < count; index++) {
        struct line line = {.row = &rows[index]};
        size_t name_length = strlen(profile_site_at(listing->interval->profile, line.row->row.site)->name);
        bool alert_below = false;

        for (size_t next = index + 1; next < count && rows[next].row.depth > line.row->row.depth; next++) {
            alert_below |= is_alert(&rows[next]);
            line.below++;
        }
        line.folded = line.below > 0 && is_folded(choices, line.row->key);
        line.hides_alert = line.folded && alert_below;
        listing->longest_name = GREATER(listing->longest_name, name_length + 2 * (size_t)line.row->row.depth);
        buffer_append(&listing->lines, &line, sizeof line);
        index += line.folded ? line.below : 0;
    }
}

static void describe_figures(const struct interval_row *row, const struct profile_site *site, struct phrase *cells)
{
    const struct figures *figures = &row->row.figures;

    cells[TOTAL] = say_percent(row->total_percent);
    cells[SELF] = say_percent(row->self_percent);
    cells[COUNT] = say_count(figures->sums.count);
    cells[RATE] = say_rate(row->per_second);
    if (figures->sums.timed > 0) {
        cells[MEAN] = say_duration(figures->mean_ns);
        cells[P50] = say_duration(figures->p50_ns);
        cells[P99] = say_duration(figures->p99_ns);
        cells[P999] = say_duration(figures->p999_ns);
        cells[MAX] = say_duration(figures->sums.max_ns);
    }
    if (row->work_per_second > 0)
        cells[WORK] = say_quantity(row->work_per_second, site->unit);
}

static void describe(void *context, size_t index, struct grid_row *out)
{
    const struct listing *listing = context;
    const struct line *line = line_at(listing, index);
    const struct interval_row *row = line->row;
    const struct sums *sums = &row->row.figures.sums;
    const struct profile_site *site = profile_site_at(listing->interval->profile, row->row.site);

    describe_figures(row, site, out->cells);
    if (is_alert(row) || line->hides_alert)
        out->ink = INK_ALERT;
    else if (row->self_percent >= STRONG_PERCENT && site->kind != LAPSE_WAIT)
        out->ink = INK_STRONG;
    else if (sums->count == 0 && sums->open == 0)
        out->ink = INK_FAINT;
    if (site->deadline_ns > 0)
        grid_show_misses(out, MISSED, sums->missed, IN_ALL, row->missed_in_all);
    out->indent = listing->flat ? 0 : row->row.depth - 1;
    out->mark = line->folded ? "+ " : "";
    out->name = site->name;
    out->remark = say_remark(listing->interval, row, line->folded ? line->below : 0);
}

static uint64_t key_of(void *context, size_t index)
{
    return line_at(context, index)->row->key;
}

/* By the sites, so that the column does not come and go with the work. */
static bool counts_work(const struct listing *listing)
{
    for (size_t index = 0; index < BUFFER_COUNT(&listing->lines, struct line); index++) {
        const struct interval_row *row = line_at(listing, index)->row;

        if (row->work_per_second > 0 || profile_site_at(listing->interval->profile, row->row.site)->unit[0])
            return true;
    }
    return false;
}

static void put_listing(struct sheet *sheet, struct listing *listing, const struct choices *choices,
                        struct scroll *scroll)
{
    static const unsigned sorted_columns[] = {
        [SORT_TOTAL] = TOTAL, [SORT_SELF] = SELF, [SORT_COUNT] = RATE, [SORT_MEAN] = MEAN,
        [SORT_P50] = P50,     [SORT_P99] = P99,   [SORT_MAX] = MAX};
    const struct interval *interval = listing->interval;
    struct grid_table grid = {
        .columns = {[TOTAL] = {"total", PERCENT_WIDTH, .spare = 4},
                    [SELF] = {"self", PERCENT_WIDTH, .spare = 7},
                    [COUNT] = {"count", COUNT_WIDTH, .spare = 11},
                    [RATE] = {"per s", RATE_WIDTH, .spare = 5},
                    [MEAN] = {"mean", DURATION_WIDTH, .spare = 10},
                    [P50] = {"p50", DURATION_WIDTH, .spare = 6},
                    [P99] = {"p99", DURATION_WIDTH, .spare = 3},
                    [P999] = {"p99.9", DURATION_WIDTH, .spare = 8},
                    [MAX] = {"max", DURATION_WIDTH, .spare = 2},
                    [MISSED] = {interval->has_deadlines ? "missed" : NULL, .spare = 1},
                    [IN_ALL] = {interval->has_deadlines && !interval->whole ? "in all" : NULL, .spare = 4},
                    [WORK] = {counts_work(listing) ? "work per s" : NULL, .spare = 9}},
        .name_heading = "span",
        .when_empty = choices->selection.filter ? "No span matches the filter." : "No span has run yet.",
        .row_count = BUFFER_COUNT(&listing->lines, struct line),
        .longest_name = listing->longest_name,
        .describe = describe,
        .key_of = key_of,
        .context = listing,
    };

    if (chosen_sort(choices) != SORT_NAME)
        grid.columns[sorted_columns[chosen_sort(choices)]].sorted = true;
    grid_put(sheet, &grid, scroll);
}

int spans_put(struct sheet *sheet, const struct interval *interval, const struct choices *choices,
              struct scroll *scroll)
{
    struct listing listing = {.interval = interval, .flat = choices->selection.flat};
    struct buffer rows = {0};
    int error = interval_select(&rows, interval, &choices->selection);

    fold_into_lines(&listing, &rows, choices);
    put_listing(sheet, &listing, choices, scroll);
    error = listing.lines.failed ? -ENOMEM : error;
    buffer_free(&listing.lines);
    buffer_free(&rows);
    return error;
}
