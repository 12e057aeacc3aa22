/* The text table of sites that have a deadline. */
#include "profile/deadlines.h"

#include "report/flight.h"
#include "report/table.h"
#include "report/units.h"

enum {
    DEADLINE,
    COUNT,
    MISSED,
    P50,
    P99,
    P999,
    P9999,
    WORST,
    WORST_AT,
    COLUMNS
};

struct deadline_table {
    const struct page *page;
    struct buffer rows;
    struct phrase cells[COLUMNS];
};

static void describe_deadline(void *context, size_t index, struct table_row *out)
{
    struct deadline_table *table = context;
    const struct deadline_row *row = &BUFFER_ITEMS(&table->rows, struct deadline_row)[index];
    const struct profile_site *site = profile_site_at(table->page->profile, row->site);
    const struct figures *figures = &row->figures;
    struct phrase *cells = table->cells;

    cells[DEADLINE] = say_duration(site->deadline_ns);
    cells[COUNT] = say_count(figures->sums.count);
    cells[MISSED] = say_count(figures->sums.missed);
    cells[P50] = say_duration(figures->p50_ns);
    cells[P99] = say_duration(figures->p99_ns);
    cells[P999] = say_duration(figures->p999_ns);
    cells[P9999] = say_duration(figures->p9999_ns);
    cells[WORST] = say_duration(figures->sums.max_ns);
    cells[WORST_AT] = say_duration(page_time_ns(table->page, figures->sums.max_unix_ns));
    for (size_t column = 0; column < COLUMNS; column++)
        out->cells[column] = cells[column].text;
    out->name = site->name;
    out->style = figures->sums.missed > 0 ? STYLE_ALERT : STYLE_PLAIN;
}

static void put_period(struct page *page, const struct deadline_row *row)
{
    const struct figures *period = &row->period;
    struct buffer line = {0};

    buffer_printf(&line,
                  "%s starts every %s, with a jitter (standard deviation) of %s; the intervals ran from %s to %s",
                  profile_site_at(page->profile, row->site)->name, say_duration(period->mean_ns).text,
                  say_duration(period->stddev_ns).text, say_duration(period->sums.min_ns).text,
                  say_duration(period->sums.max_ns).text);
    put_line(page, " ", &line);
    buffer_free(&line);
}

void put_deadlines(struct page *page)
{
    struct deadline_table context = {.page = page};
    int error = deadlines_select(&context.rows, page->profile, page->options->selection.filter);
    size_t count = BUFFER_COUNT(&context.rows, struct deadline_row), shown = items_to_show(page, count);
    const struct deadline_row *rows = BUFFER_ITEMS(&context.rows, struct deadline_row);

    page->error = page->error ? page->error : error;
    if (count > 0) {
        put_heading(page, "Deadlines");
        put_table(page, &(struct table){
                            .columns = {{"deadline", 0},
                                        {"count", 0},
                                        {"missed", 0},
                                        {"p50", 3},
                                        {"p99", 2},
                                        {"p99.9", 1},
                                        {"p99.99", 0},
                                        {"worst", 0},
                                        {"at", 0}},
                            .name_heading = "span",
                            .row_count = shown,
                            .describe = describe_deadline,
                            .context = &context,
                        });
        for (size_t index = 0; index < shown; index++)
            if (rows[index].periodic)
                put_period(page, &rows[index]);
        if (rows[0].figures.sums.missed > 0 && page->profile->incidents.length > 0 && !page->options->misses)
            buffer_add(&page->out, " `lapse report --misses` explains the worst misses\n");
        end_section(page, count - shown);
    }
    buffer_free(&context.rows);
}
