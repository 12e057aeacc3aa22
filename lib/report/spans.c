#include "report/spans.h"

#include <string.h>

#include "report/table.h"
#include "report/units.h"

#define TOP_COSTS 5
#define STRONG_PERCENT 10

enum {
    TOTAL,
    PERCENT,
    SELF,
    COUNT,
    MEAN,
    STDDEV,
    MIN,
    P50,
    P99,
    MAX,
    MISSED,
    RATE
};

struct span_table {
    const struct page *page;
    const struct rows *rows;
    bool percent_of_self;
    struct phrase cells[TABLE_COLUMNS];
    char remark[256];
};

static struct phrase say_interval(const struct figures *figures)
{
    struct phrase interval;

    snprintf(interval.text, sizeof interval.text, "%.40s to %.40s", say_duration(figures->low_total_ns).text,
             say_duration(figures->high_total_ns).text);
    return interval;
}

static void write_remark(struct span_table *table, const struct figures *figures, const struct profile_site *site)
{
    const struct sums *sums = &figures->sums;
    char *remark = table->remark;
    char *end = remark;

    if (sums->open == 1 && sums->count == 0)
        end = stpcpy(end, ", open");
    else if (sums->open > 0)
        end = stpcpy(stpcpy(stpcpy(end, ", "), say_count(sums->open).text), " open");
    end = stpcpy(end, figures->async ? ", async" : "");
    end = stpcpy(end, site->kind == LAPSE_WAIT ? ", wait" : "");
    end = stpcpy(end, site->flags & LAPSE_LAUNCH ? ", launch" : "");
    if (sums->estimate.runs > 0)
        end = stpcpy(stpcpy(end, ", estimate "), say_interval(figures).text);
    else if (sums->fast_runs > 0)
        end = stpcpy(end, ", fast");
    if (end > remark) {
        remark[0] = ' ';
        remark[1] = '[';
        stpcpy(end, "]");
    }
}

static void describe_span(void *context, size_t index, struct table_row *out)
{
    struct span_table *table = context;
    const struct row *row = row_at(table->rows, index);
    const struct figures *figures = &row->figures;
    const struct sums *sums = &figures->sums;
    const struct profile_site *site = profile_site_at(table->page->profile, row->site);
    uint128 wall_ns = table->page->summary.whole_ns;
    struct phrase *cells = table->cells;

    for (size_t column = 0; column < TABLE_COLUMNS; column++) {
        cells[column].text[0] = '\0';
        out->cells[column] = cells[column].text;
    }
    if (sums->count > 0 || sums->open > 0 || sums->total_ns > 0) {
        cells[TOTAL] = say_duration(figures->shown_total_ns);
        cells[PERCENT] =
            say_percent(percent_of(table->percent_of_self ? figures->shown_self_ns : figures->shown_total_ns, wall_ns));
        cells[SELF] = say_duration(figures->shown_self_ns);
    }
    if (sums->count > 0 || sums->open > 0)
        cells[COUNT] = say_count((uint128)sums->count + sums->open);
    if (sums->timed > 0 || figures->mean_ns > 0)
        cells[MEAN] = say_duration(figures->mean_ns);
    if (sums->timed > 0 || sums->max_ns > 0)
        cells[MAX] = say_duration(sums->max_ns);
    if (sums->timed > 0) {
        cells[STDDEV] = say_duration(figures->stddev_ns);
        cells[MIN] = say_duration(sums->min_ns);
        cells[P50] = say_duration(figures->p50_ns);
        cells[P99] = say_duration(figures->p99_ns);
    }
    if (site->deadline_ns > 0)
        cells[MISSED] = say_count(sums->missed);
    if (figures->work_per_second > 0) {
        cells[RATE] = say_quantity(figures->work_per_second, site->unit);
        stpcpy(cells[RATE].text + strlen(cells[RATE].text), "/s");
    }
    write_remark(table, figures, site);
    out->name = site->name;
    out->remark = table->remark;
    out->indent = row->depth > 0 ? row->depth - 1 : 0;
    if (sums->missed > 0)
        out->style = STYLE_ALERT;
    else if (percent_of(figures->shown_self_ns, wall_ns) >= STRONG_PERCENT)
        out->style = STYLE_STRONG;
}

static void describe_cost(void *context, size_t index, struct table_row *out)
{
    describe_span(context, index, out);
    out->cells[TOTAL] = out->cells[SELF];
}

void put_top_costs(struct page *page)
{
    struct rows rows;

    page_select(page, &rows, ALL_THREADS, &(struct selection){.flat = true, .limit = TOP_COSTS});
    if (rows_count(&rows) > 1) {
        put_styled(page, STYLE_STRONG, "Top costs");
        buffer_add(&page->out, "\n");
        put_table(page, &(struct table){
                            .columns = {[TOTAL] = {"self", 0}, [PERCENT] = {"of wall", 0}, [COUNT] = {"count", 0}},
                            .name_heading = "span",
                            .row_count = rows_count(&rows),
                            .describe = describe_cost,
                            .context = &(struct span_table){.page = page, .rows = &rows, .percent_of_self = true},
                        });
        buffer_add(&page->out, "\n");
    }
    rows_free(&rows);
}

static void describe_flat(void *context, size_t index, struct table_row *out)
{
    describe_cost(context, index, out);
    out->cells[SELF] = ((struct span_table *)context)->cells[TOTAL].text;
}

void put_spans(struct page *page, const struct rows *rows)
{
    static const unsigned sorted_columns[] = {
        [SORT_SELF] = SELF, [SORT_COUNT] = COUNT, [SORT_MEAN] = MEAN, [SORT_P50] = P50,
        [SORT_P99] = P99,   [SORT_MAX] = MAX,     [SORT_NAME] = TOTAL};
    const struct report_options *options = page->options;
    bool flat = options->selection.flat;
    struct table table = {
        .columns = {[TOTAL] = {flat ? "self" : "total", 0},
                    [PERCENT] = {"of wall", 1},
                    [SELF] = {flat ? "total" : "self", 0},
                    [COUNT] = {"count", 0},
                    [MEAN] = {"mean", 2},
                    [STDDEV] = {options->wide ? "stddev" : NULL, 0},
                    [MIN] = {options->wide ? "min" : NULL, 0},
                    [P50] = {"p50", 6},
                    [P99] = {"p99", 3},
                    [MAX] = {"max", 5},
                    [RATE] = {NULL, 4}},
        .name_heading = "span",
        .row_count = rows_count(rows),
        .describe = flat ? describe_flat : describe_span,
        .context = &(struct span_table){.page = page, .rows = rows, .percent_of_self = flat},
    };

    table.columns[sorted_columns[options->selection.sort]].spare = 0;
    for (size_t index = 0; index < rows_count(rows); index++) {
        if (profile_site_at(page->profile, row_at(rows, index)->site)->deadline_ns > 0)
            table.columns[MISSED].heading = "missed";
        if (row_at(rows, index)->figures.work_per_second > 0)
            table.columns[RATE].heading = "rate";
    }
    put_table(page, &table);
    if (rows->over_limit > 0)
        buffer_printf(&page->out, " and %s more %s; `lapse report` lists them all\n", say_count(rows->over_limit).text,
                      rows->over_limit == 1 ? "row" : "rows");
}
