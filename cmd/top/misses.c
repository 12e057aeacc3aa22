/* The view of missed deadlines: the worst misses, and each site that has a deadline. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "report/flight.h"
#include "text/words.h"
#include "top/views.h"

#define WORST_SHOWN 3
#define LEAST_HEIGHT_FOR_WORST 16

enum {
    MISSED,
    IN_ALL,
    SHARE,
    COUNT,
    DEADLINE,
    P50,
    P99,
    P999,
    MAX,
    MAX_IN_ALL,
};

struct listing {
    const struct interval *interval;
    struct buffer rows;
    size_t longest_name;
};

static const struct interval_row *listed_at(const struct listing *listing, size_t index)
{
    return &BUFFER_ITEMS(&listing->rows, struct interval_row)[index];
}

static int worst_first(const void *left, const void *right)
{
    const struct interval_row *a = left, *b = right;

    if (a->row.figures.sums.missed != b->row.figures.sums.missed)
        return ORDER_OF(b->row.figures.sums.missed, a->row.figures.sums.missed);
    if (a->missed_in_all != b->missed_in_all)
        return ORDER_OF(b->missed_in_all, a->missed_in_all);
    return ORDER_OF(a->row.site, b->row.site);
}

static void keep_those_with_deadlines(struct listing *listing)
{
    struct interval_row *rows = BUFFER_ITEMS(&listing->rows, struct interval_row);
    size_t kept = 0;

    for (size_t index = 0; index < BUFFER_COUNT(&listing->rows, struct interval_row); index++) {
        const struct profile_site *site = profile_site_at(listing->interval->profile, rows[index].row.site);

        if (site->deadline_ns > 0) {
            rows[kept++] = rows[index];
            listing->longest_name = GREATER(listing->longest_name, strlen(site->name));
        }
    }
    listing->rows.length = kept * sizeof *rows;
}

/* One miss in a million matters here, and say_percent() would round it away. */
static struct phrase say_share(double percent)
{
    struct phrase phrase = {"0%"};

    if (percent >= 1)
        return say_percent(percent);
    if (percent > 0)
        snprintf(phrase.text, sizeof phrase.text, percent >= 0.001 ? "%.3f%%" : "%.2g ppm",
                 percent >= 0.001 ? percent : percent * 1e4);
    return phrase;
}

static void describe(void *context, size_t index, struct grid_row *out)
{
    const struct listing *listing = context;
    const struct interval_row *row = listed_at(listing, index);
    const struct figures *figures = &row->row.figures;
    const struct profile_site *site = profile_site_at(listing->interval->profile, row->row.site);

    out->ink = row->overdue ? INK_ALERT : INK_PLAIN;
    grid_show_misses(out, MISSED, figures->sums.missed, IN_ALL, row->missed_in_all);
    out->cells[SHARE] = say_share(row->missed_percent_in_all);
    out->cells[COUNT] = say_count(figures->sums.count);
    out->cells[DEADLINE] = say_duration(site->deadline_ns);
    if (figures->sums.timed > 0) {
        out->cells[P50] = say_duration(figures->p50_ns);
        out->cells[P99] = say_duration(figures->p99_ns);
        out->cells[P999] = say_duration(figures->p999_ns);
        out->cells[MAX] = say_duration(figures->sums.max_ns);
    }
    if (row->max_in_all_ns > 0)
        out->cells[MAX_IN_ALL] = say_duration(row->max_in_all_ns);
    out->name = site->name;
    out->remark = say_remark(listing->interval, row, 0);
}

static uint64_t key_of(void *context, size_t index)
{
    return listed_at(context, index)->key;
}

static void put_sites(struct sheet *sheet, struct listing *listing, struct scroll *scroll)
{
    bool whole = listing->interval->whole;

    grid_put(sheet,
             &(struct grid_table){
                 .columns = {[MISSED] = {"missed", .sorted = true},
                             [IN_ALL] = {whole ? NULL : "in all", .spare = 1},
                             [SHARE] = {"of all", COUNT_WIDTH, .spare = 6},
                             [COUNT] = {"count", COUNT_WIDTH, .spare = 9},
                             [DEADLINE] = {"deadline", .spare = 3},
                             [P50] = {"p50", DURATION_WIDTH, .spare = 8},
                             [P99] = {"p99", DURATION_WIDTH, .spare = 4},
                             [P999] = {"p99.9", DURATION_WIDTH, .spare = 7},
                             [MAX] = {"max", DURATION_WIDTH, .spare = 2},
                             [MAX_IN_ALL] = {whole ? NULL : "worst", DURATION_WIDTH, .spare = 5}},
                 .name_heading = "span",
                 .when_empty = listing->interval->has_deadlines
                                   ? "No span with a deadline matches the filter."
                                   : "No span with a deadline has run. Set one with deadline_ns in its site's options.",
                 .row_count = BUFFER_COUNT(&listing->rows, struct interval_row),
                 .longest_name = listing->longest_name,
                 .describe = describe,
                 .key_of = key_of,
                 .context = listing,
             },
             scroll);
}

/* A profile has its misses worst first. */
static size_t find_worst(const struct profile *profile, const char *filter, const struct profile_incident **worst)
{
    size_t found = 0;

    for (size_t index = 0; index < PROFILE_COUNT(profile, incidents, incident) && found < WORST_SHOWN; index++) {
        const struct profile_incident *miss = &PROFILE_ITEMS(profile, incidents, incident)[index];

        if (!miss->reason && (!filter || word_matches(filter, profile_path_name(profile, miss->path))))
            worst[found++] = miss;
    }
    return found;
}

static int put_miss(struct sheet *sheet, const struct explainer *explainer, const struct profile_incident *miss)
{
    struct explanation explanation;
    int error = explain_miss(explainer, miss, &explanation);

    sheet_put(sheet, INK_STRONG, "Worst    ");
    sheet_put_fitted(sheet, INK_PLAIN, profile_path_name(explainer->profile, miss->path), sheet->width / 4);
    sheet_print(sheet, INK_PLAIN, " took %s", say_duration(miss->duration_ns).text);
    if (miss->tag != NO_TAG)
        sheet_print(sheet, INK_PLAIN, ", tag %" PRIu64, miss->tag);
    if (explanation.cause != CAUSE_UNKNOWN)
        sheet_print(sheet, INK_PLAIN, ": %s", cause_word(explanation.cause));
    if (explanation.cause != CAUSE_UNKNOWN && explanation.culprit) {
        sheet_put(sheet, INK_PLAIN, " in ");
        sheet_put_fitted(sheet, INK_PLAIN, profile_path_name(explainer->profile, explanation.culprit->path),
                         sheet_room(sheet));
    }
    sheet_end_line(sheet);
    explanation_free(&explanation);
    return error;
}

static int put_worst(struct sheet *sheet, const struct profile *profile, const struct profile_incident **worst,
                     size_t count)
{
    struct explainer explainer;
    int error = explainer_open(&explainer, profile);

    for (size_t index = 0; index < count && !error; index++)
        error = put_miss(sheet, &explainer, worst[index]);
    explainer_close(&explainer);
    return error;
}

int misses_put(struct sheet *sheet, const struct interval *interval, const struct choices *choices,
               struct scroll *scroll)
{
    struct listing listing = {.interval = interval};
    struct selection sites = {.flat = true, .filter = choices->selection.filter};
    const struct profile_incident *worst[WORST_SHOWN];
    size_t count = sheet->height < LEAST_HEIGHT_FOR_WORST ? 0 : find_worst(interval->profile, sites.filter, worst);
    int error = interval_select(&listing.rows, interval, &sites);

    if (!error && count > 0) {
        error = put_worst(sheet, interval->profile, worst, count);
        sheet_end_line(sheet);
    }
    keep_those_with_deadlines(&listing);
    buffer_sort(&listing.rows, sizeof(struct interval_row), worst_first);
    put_sites(sheet, &listing, scroll);
    buffer_free(&listing.rows);
    return error;
}
