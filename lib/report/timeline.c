/* Utilisation over time, drawn as rows of bars, or listed bin by bin if the user chose the bins. */
#include "profile/utilisation.h"
#include "report/parallel.h"
#include "report/table.h"
#include "report/units.h"

#define USUAL_COLUMNS 64
#define LEAST_COLUMNS 16
#define LABEL_ROOM 28
#define MEMBER_LANES 8
#define SITE_LANES 6
#define PHASE_LETTERS 26

enum measure {
    MEASURE_BUSY,
    MEASURE_COMMUNICATION,
    MEASURE_IDLE,
    MEASURE_OUTSIDE,
    MEASURE_SELF,
    MEASURE_NOT_WAITING,
};

static uint64_t measure_ns(const struct utilisation *lane, size_t index, enum measure measure)
{
    const lapse_bin *bin = &lane->bins[index];
    const uint64_t values[] = {bin->busy_ns,     bin->communication_ns,
                               bin->idle_ns,     utilisation_outside_ns(lane, index),
                               bin_self_ns(bin), bin->busy_ns + utilisation_outside_ns(lane, index)};

    return values[measure];
}

static uint64_t capacity_ns(const struct utilisation *lane, size_t index)
{
    return GREATER(lane->alive_ns[index], bin_self_ns(&lane->bins[index]));
}

static void put_label(struct page *page, size_t columns, const char *label)
{
    buffer_add(&page->out, "| ");
    put_fitted(page, STYLE_PLAIN, label, room_after(page, columns + 4));
    buffer_add(&page->out, "\n");
    page_spill(page);
}

/* A full bar is all the time that the threads of `whole` had. */
static void put_lane(struct page *page, const struct utilisation *lane, const struct utilisation *whole,
                     enum measure measure, const char *label)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    bool any = measure == MEASURE_NOT_WAITING;

    for (size_t bin = 0; bin < lane->grid.count; bin++)
        any |= measure_ns(lane, bin, measure) > 0;
    if (!any)
        return;
    buffer_add(&page->out, " |");
    for (size_t bin = 0; bin < lane->grid.count; bin++) {
        double percent = percent_of(measure_ns(lane, bin, measure), capacity_ns(whole, bin));

        buffer_add(&page->out, bars[percent < 1 ? 0 : (size_t)GREATER(LESSER(percent * 0.08 + 0.5, 8), 1)]);
    }
    put_label(page, lane->grid.count, label);
}

/* Many ranks share a lane with their neighbours. */
static void put_rank_lanes(struct page *page, struct utilisation *lane)
{
    const struct profile_rank *ranks = PROFILE_ITEMS(page->profile, ranks, rank);
    size_t count = PROFILE_COUNT(page->profile, ranks, rank),
           lanes = page->options->wide || page->options->by_rank ? count : LESSER(count, MEMBER_LANES);

    for (size_t number = 0; number < lanes; number++) {
        size_t first = count * number / lanes, end = count * (number + 1) / lanes;
        char label[64];

        utilisation_clear(lane);
        for (size_t index = first; index < end; index++)
            utilisation_add(lane, LANE_RANK, (uint32_t)index);
        if (end - first > 1)
            snprintf(label, sizeof label, "ranks %u to %u at work", ranks[first].rank, ranks[end - 1].rank);
        else
            snprintf(label, sizeof label, "rank %u at work", ranks[first].rank);
        put_lane(page, lane, lane, MEASURE_NOT_WAITING, label);
    }
}

/* Returns how many it left out. */
static size_t put_thread_lanes(struct page *page, struct utilisation *lane)
{
    struct buffer label = {0};
    size_t count = 0, most = page->options->wide || page->options->by_thread ? SIZE_MAX : MEMBER_LANES;

    for (uint32_t index = 0; index < PROFILE_COUNT(page->profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(page->profile, index);

        if (thread->thread_id == 0 || thread->strip_count == 0 || ++count > most)
            continue;
        utilisation_clear(lane);
        utilisation_add(lane, LANE_THREAD, index);
        label.length = 0;
        add_thread_title(page, &label, thread);
        buffer_add(&label, " busy");
        put_lane(page, lane, lane, MEASURE_BUSY, buffer_text(&label));
    }
    buffer_free(&label);
    return subtract_or_zero(count, most);
}

static void put_site_lanes(struct page *page, struct utilisation *lane, const struct utilisation *whole)
{
    const struct selection *chosen = &page->options->selection;
    struct rows rows;

    page_select(page, &rows, ALL_THREADS,
                &(struct selection){
                    .flat = true, .filter = chosen->filter, .limit = chosen->limit ? chosen->limit : SITE_LANES});
    for (size_t index = 0; index < rows_count(&rows); index++) {
        utilisation_clear(lane);
        utilisation_add(lane, LANE_SITE, row_at(&rows, index)->site);
        put_lane(page, lane, whole, MEASURE_SELF, profile_site_at(page->profile, row_at(&rows, index)->site)->name);
    }
    rows_free(&rows);
}

/* Sets the cell of each bin whose middle lies in one of the series' stretches, or that holds one of its marks. */
static void paint(const struct page *page, const struct grid *grid, const struct profile_series *series, char *cells,
                  char letter)
{
    for (size_t index = 0; index < series->sample_count; index++) {
        const struct profile_sample *sample =
            &PROFILE_ITEMS(page->profile, samples, sample)[series->first_sample + index];

        for (size_t bin = 0; bin < grid->count; bin++) {
            uint64_t begin = grid_edge(grid, bin), end = grid_edge(grid, bin + 1), middle = begin + (end - begin) / 2;

            if (series->type == SERIES_MARK
                    ? begin <= sample->unix_ns && sample->unix_ns < end
                    : middle < sample->unix_ns && sample->unix_ns - middle <= phase_length_ns(sample->value))
                cells[bin] = letter;
        }
    }
}

static void put_event_lane(struct page *page, const struct grid *grid, enum series_type type)
{
    struct buffer cells = {0}, label = {0};
    size_t count = 0;

    buffer_printf(&cells, "%*s", (int)grid->count, "");
    for (size_t index = 0; index < PROFILE_COUNT(page->profile, series, series) && !cells.failed; index++) {
        const struct profile_series *series = &PROFILE_ITEMS(page->profile, series, series)[index];
        char letter = (char)((type == SERIES_PHASE ? 'a' : 'A') + (int)count);

        if (series->type == type && count < PHASE_LETTERS) {
            paint(page, grid, series, cells.bytes, letter);
            buffer_printf(&label, "%s%c %s", count++ ? ", " : "", letter, series->name);
        }
    }
    if (count > 0) {
        buffer_printf(&page->out, " |%s", buffer_text(&cells));
        put_label(page, grid->count, type == SERIES_PHASE ? "phases" : "marks");
        put_line(page, "  ", &label);
    }
    buffer_free(&cells);
    buffer_free(&label);
}

static void put_lanes(struct page *page, struct utilisation *lane, const struct utilisation *whole)
{
    static const char *const labels[] = {"busy in spans", "communication", "waiting", "outside any span"};
    size_t left_out = 0;

    for (enum measure measure = MEASURE_BUSY; measure <= MEASURE_OUTSIDE; measure++)
        put_lane(page, whole, whole, measure, labels[measure]);
    if (PROFILE_COUNT(page->profile, ranks, rank) > 1 && !page->options->by_thread)
        put_rank_lanes(page, lane);
    else if (page->summary.threads > 1)
        left_out = put_thread_lanes(page, lane);
    if (page->options->timeline)
        put_site_lanes(page, lane, whole);
    put_event_lane(page, &whole->grid, SERIES_PHASE);
    put_event_lane(page, &whole->grid, SERIES_MARK);
    end_section(page, left_out);
}

struct bin_table {
    const struct page *page;
    const struct utilisation *whole;
    struct leader {
        uint32_t site;
        uint64_t self_ns;
    } * leaders;
    struct phrase cells[6];
};

static void describe_bin(void *context, size_t index, struct table_row *out)
{
    struct bin_table *table = context;
    const struct utilisation *whole = table->whole;

    table->cells[0] = say_duration(page_time_ns(table->page, grid_edge(&whole->grid, index)));
    for (enum measure measure = MEASURE_BUSY; measure <= MEASURE_OUTSIDE; measure++)
        table->cells[1 + measure] =
            say_percent(percent_of(measure_ns(whole, index, measure), capacity_ns(whole, index)));
    table->cells[5] = say_count(whole->bins[index].count);
    for (size_t column = 0; column < COUNT_OF(table->cells); column++)
        out->cells[column] = table->cells[column].text;
    out->name =
        table->leaders[index].self_ns ? profile_site_at(table->page->profile, table->leaders[index].site)->name : "";
}

static void put_bins(struct page *page, struct utilisation *lane, const struct utilisation *whole)
{
    struct buffer leaders = {0};
    struct bin_table context = {
        .page = page, .whole = whole, .leaders = buffer_grow(&leaders, whole->grid.count * sizeof(struct leader))};

    for (uint32_t site = 0; context.leaders && site < PROFILE_COUNT(page->profile, sites, site); site++) {
        utilisation_clear(lane);
        utilisation_add(lane, LANE_SITE, site);
        for (size_t bin = 0; bin < lane->grid.count; bin++)
            if (bin_self_ns(&lane->bins[bin]) > context.leaders[bin].self_ns)
                context.leaders[bin] = (struct leader){site, bin_self_ns(&lane->bins[bin])};
    }
    if (context.leaders)
        put_table(page, &(struct table){.columns = {{"from", 0},
                                                    {"busy", 0},
                                                    {"communication", 0},
                                                    {"waiting", 0},
                                                    {"outside", 1},
                                                    {"spans", 2}},
                                        .name_heading = "most time in",
                                        .row_count = whole->grid.count,
                                        .describe = describe_bin,
                                        .context = &context});
    end_section(page, 0);
    page->out.failed |= leaders.failed;
    buffer_free(&leaders);
}

void put_timeline(struct page *page)
{
    const struct report_options *options = page->options;
    size_t columns =
        options->width ? GREATER(subtract_or_zero(options->width, LABEL_ROOM), LEAST_COLUMNS) : USUAL_COLUMNS;
    struct utilisation whole, lane;
    struct grid grid;
    char heading[400];

    if (!grid_choose(&grid, page->profile, page->summary.life.start_unix_ns, options->grid, columns))
        return;

    bool opened = utilisation_open(&whole, page->profile, grid);

    opened &= utilisation_open(&lane, page->profile, grid);
    if (opened) {
        snprintf(heading, sizeof heading, "From %s to %s, in bins of %s",
                 say_duration(page_time_ns(page, grid.from_unix_ns)).text,
                 say_duration(page_time_ns(page, grid.to_unix_ns)).text,
                 say_duration(grid_edge(&grid, 1) - grid.from_unix_ns).text);
        put_heading(page, heading);
        utilisation_add(&whole, LANE_ALL, 0);
        (options->grid.bins || options->grid.bin_ns ? put_bins : put_lanes)(page, &lane, &whole);
    }
    page->out.failed |= !opened;
    utilisation_close(&whole);
    utilisation_close(&lane);
}
