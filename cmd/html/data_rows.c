/* The tree and the sites. A row is a list of numbers, a tenth the size of the JSON report's; script/model.js names
 * them. */
#include "html/data.h"
#include "profile/bars.h"

#define MOST_BARS 96
#define SITES_IN_DETAIL 2000
#define MOST_BARS_OF_THE_REST 8

enum row_flag {
    ROW_ASYNC = 1,
    ROW_FAST = 2,
    ROW_ESTIMATED = 4,
};

static void put_names(struct page *page)
{
    json_list(page, "names");
    for (uint32_t index = 0; index < PROFILE_COUNT(page->profile, sites, site); index++) {
        const struct profile_site *site = profile_site_at(page->profile, index);

        json_break_line(page);
        json_word(page, NULL, "[");
        json_string(page, NULL, site->name);
        json_string(page, NULL, kind_word(site->kind));
        json_string(page, NULL, site->unit);
        json_string(page, NULL, site->file);
        json_integer(page, NULL, site->line);
        json_integer(page, NULL, site->deadline_ns);
        json_integer(page, NULL, (site->flags & LAPSE_LAUNCH) != 0);
        buffer_add(&page->out, "]");
    }
    buffer_add(&page->out, "]");
}

/* Leaves its list open. */
static void begin_row(struct page *page, const struct row *row)
{
    const struct figures *figures = &row->figures;
    const struct sums *sums = &figures->sums;
    const uint128 numbers[] = {row->site,
                               row->depth,
                               (figures->async ? ROW_ASYNC : 0U) | (sums->fast_runs > 0 ? ROW_FAST : 0U) |
                                   (sums->estimate.runs > 0 ? ROW_ESTIMATED : 0U),
                               (uint128)sums->count + sums->open,
                               sums->open,
                               sums->timed,
                               figures->shown_total_ns,
                               figures->shown_self_ns,
                               figures->mean_ns,
                               figures->p50_ns,
                               figures->p99_ns,
                               sums->max_ns,
                               sums->missed,
                               sums->total_ns - figures->low_total_ns,
                               figures->high_total_ns - sums->total_ns};

    json_break_line(page);
    json_word(page, NULL, "[");
    for (size_t index = 0; index < COUNT_OF(numbers); index++)
        json_integer(page, NULL, numbers[index]);
    if (figures->work_per_second > 0)
        json_real(page, NULL, figures->work_per_second);
    else
        json_integer(page, NULL, 0);
}

static void put_tree(struct page *page)
{
    struct rows rows;

    page_select(page, &rows, ALL_THREADS, &page->options->selection);
    json_list(page, "tree");
    for (size_t index = 0; index < rows_count(&rows); index++) {
        begin_row(page, row_at(&rows, index));
        buffer_add(&page->out, "]");
    }
    buffer_add(&page->out, "]");
    json_integer(page, "over_limit", rows.over_limit);
    rows_free(&rows);
}

static void put_bars(struct page *page, const struct buffer *bars)
{
    for (size_t index = 0; index < BUFFER_COUNT(bars, struct bar); index++) {
        const struct bar *bar = &BUFFER_ITEMS(bars, struct bar)[index];

        json_integer(page, NULL, bar->from_ns);
        json_integer(page, NULL, bar->to_ns);
        json_integer(page, NULL, bar->count);
    }
}

static void put_sites(struct page *page, const struct rows *sites)
{
    struct bar_maker maker;
    bool opened = bar_maker_open(&maker, page->profile);

    json_list(page, "sites");
    for (size_t index = 0; opened && index < rows_count(sites); index++) {
        const struct row *row = row_at(sites, index);

        begin_row(page, row);
        json_integer(page, NULL, row->figures.sums.min_ns);
        json_integer(page, NULL, row->figures.p999_ns);
        bars_make(&maker, row->site, index < SITES_IN_DETAIL ? MOST_BARS : MOST_BARS_OF_THE_REST);
        put_bars(page, &maker.bars);
        buffer_add(&page->out, "]");
    }
    buffer_add(&page->out, "]");
    page->out.failed |= !opened || maker.bars.failed;
    bar_maker_close(&maker);
}

void data_rows(struct page *page, const struct rows *sites)
{
    put_names(page);
    put_tree(page);
    put_sites(page, sites);
}
