/* The text by rank and by phase. */
#include "profile/ranks.h"
#include "report/parallel.h"
#include "report/table.h"
#include "report/units.h"
#include "text/words.h"

/* A table whose rows are an array, and whose cells are all phrases. */
struct listing {
    const struct page *page;
    struct buffer rows;
    struct phrase cells[TABLE_COLUMNS];
};

static void set_cells(struct listing *listing, struct table_row *out, const struct phrase *cells, size_t count)
{
    for (size_t column = 0; column < count; column++) {
        listing->cells[column] = cells[column];
        out->cells[column] = listing->cells[column].text;
    }
}

static size_t within_limit(const struct page *page, size_t count)
{
    return page->options->selection.limit ? LESSER(count, page->options->selection.limit) : count;
}

static int most_self_first(const void *left, const void *right)
{
    const struct profile_stake *a = left, *b = right;

    return a->self_ns != b->self_ns ? ORDER_OF(b->self_ns, a->self_ns) : ORDER_OF(a->site, b->site);
}

void choose_stakes(const struct page *page, const struct profile_rank *rank, struct buffer *stakes)
{
    const char *filter = page->options->selection.filter;
    size_t kept = 0;

    rank_stakes(page->profile, rank, stakes);

    struct profile_stake *items = BUFFER_ITEMS(stakes, struct profile_stake);

    buffer_sort(stakes, sizeof *items, most_self_first);
    for (size_t index = 0; index < BUFFER_COUNT(stakes, struct profile_stake); index++)
        if (!filter || word_matches(filter, profile_site_at(page->profile, items[index].site)->name))
            items[kept++] = items[index];
    stakes->length = within_limit(page, kept) * sizeof *items;
}

static void describe_rank(void *context, size_t index, struct table_row *out)
{
    struct listing *listing = context;
    const struct profile_rank *rank = &PROFILE_ITEMS(listing->page->profile, ranks, rank)[index];
    const struct phrase unknown = {""};
    const struct phrase cells[] = {say_count(rank->rank),
                                   say_duration(rank->life.wall_ns),
                                   say_duration(rank_useful_ns(rank)),
                                   say_duration(rank->communication_ns),
                                   say_duration(rank->wait_ns),
                                   rank->life.peak_bytes ? say_duration(rank->life.cpu_ns) : unknown,
                                   rank->life.peak_bytes ? say_bytes((double)rank->life.peak_bytes) : unknown};

    set_cells(listing, out, cells, COUNT_OF(cells));
    out->name = rank->life.host;
}

static void describe_stake(void *context, size_t index, struct table_row *out)
{
    struct listing *listing = context;
    const struct profile_stake *stake = &BUFFER_ITEMS(&listing->rows, struct profile_stake)[index];
    const struct phrase cells[] = {say_duration(stake->self_ns), say_duration(stake->total_ns),
                                   say_count(stake->count)};

    set_cells(listing, out, cells, COUNT_OF(cells));
    out->name = profile_site_at(listing->page->profile, stake->site)->name;
}

void put_ranks(struct page *page)
{
    size_t count = PROFILE_COUNT(page->profile, ranks, rank);
    struct listing listing = {.page = page};

    if (count == 0) {
        put_paragraph(page, STYLE_PLAIN, "",
                      "This profile has no ranks. Record a job with: mpirun -n 4 lapse run -- PROGRAM");
        end_section(page, 0);
        return;
    }
    put_heading(page, "Ranks");
    put_table(page, &(struct table){.columns = {{"rank", 0},
                                                {"wall", 0},
                                                {"work", 0},
                                                {"communication", 0},
                                                {"waiting", 0},
                                                {"CPU", 1},
                                                {"peak memory", 0}},
                                    .name_heading = "host",
                                    .row_count = count,
                                    .describe = describe_rank,
                                    .context = &listing});
    end_section(page, 0);
    for (size_t index = 0; index < count && !page->error; index++) {
        char heading[32];

        choose_stakes(page, &PROFILE_ITEMS(page->profile, ranks, rank)[index], &listing.rows);
        if (listing.rows.length == 0)
            continue;
        snprintf(heading, sizeof heading, "Rank %u", PROFILE_ITEMS(page->profile, ranks, rank)[index].rank);
        put_heading(page, heading);
        put_table(page, &(struct table){.columns = {{"self", 0}, {"total", 0}, {"count", 0}},
                                        .name_heading = "span",
                                        .row_count = BUFFER_COUNT(&listing.rows, struct profile_stake),
                                        .describe = describe_stake,
                                        .context = &listing});
        end_section(page, 0);
    }
    page->out.failed |= listing.rows.failed;
    buffer_free(&listing.rows);
}

static void describe_phase(void *context, size_t index, struct table_row *out)
{
    struct listing *listing = context;
    const struct profile_series *phase = BUFFER_ITEMS(&listing->rows, const struct profile_series *)[index];
    const struct phrase cells[] = {
        say_duration(phase_length_ns(phase->sum)),
        say_count(phase->count),
        say_duration(phase_length_ns(phase->least)),
        say_duration(phase_length_ns(series_mean(phase))),
        say_duration(phase_length_ns(phase->most)),
        say_duration(page_time_ns(listing->page, phase_begin_unix_ns(listing->page->profile, phase)))};

    set_cells(listing, out, cells, COUNT_OF(cells));
    out->name = phase->name;
}

static void describe_share(void *context, size_t index, struct table_row *out)
{
    struct listing *listing = context;
    const struct phase_row *row = &BUFFER_ITEMS(&listing->rows, struct phase_row)[index];
    const struct phrase cells[] = {say_duration(row->sums.self_ns), say_duration(row->sums.total_ns),
                                   say_count(row->sums.count),      say_duration(row->sums.min_ns),
                                   say_duration(row->mean_ns),      say_duration(row->sums.max_ns)};

    set_cells(listing, out, cells, COUNT_OF(cells));
    out->name = profile_site_at(listing->page->profile, row->site)->name;
}

static void put_phase(struct page *page, const struct profile_series *phase)
{
    struct listing listing = {.page = page};

    phase_select(&listing.rows, page->profile, phase->name, page->options->selection.filter);
    if (listing.rows.length > 0) {
        put_paragraph(page, STYLE_STRONG, "Phase ", phase->name);
        put_table(page, &(struct table){
                            .columns = {{"self", 0}, {"total", 0}, {"count", 0}, {"min", 1}, {"mean", 0}, {"max", 0}},
                            .name_heading = "span",
                            .row_count = within_limit(page, BUFFER_COUNT(&listing.rows, struct phase_row)),
                            .describe = describe_share,
                            .context = &listing});
        end_section(page, 0);
    }
    page->out.failed |= listing.rows.failed;
    buffer_free(&listing.rows);
}

void put_phases(struct page *page)
{
    struct listing listing = {.page = page};
    bool by_phase = page->options->by_phase;

    phases_list(&listing.rows, page->profile);

    size_t count = BUFFER_COUNT(&listing.rows, struct profile_series *),
           shown = by_phase ? count : items_to_show(page, count);

    if (count > 0) {
        put_heading(page, page->summary.processes > 1 ? "Phases, summed over processes" : "Phases");
        put_table(page,
                  &(struct table){
                      .columns = {{"total", 0}, {"count", 0}, {"min", 1}, {"mean", 0}, {"max", 0}, {"first at", 2}},
                      .name_heading = "phase",
                      .row_count = shown,
                      .describe = describe_phase,
                      .context = &listing});
    } else if (by_phase) {
        put_paragraph(page, STYLE_PLAIN, "",
                      "This profile has no phases. A program begins one with lapse_phase(\"name\").");
    }
    if (count > 0 || by_phase)
        end_section(page, count - shown);
    for (size_t index = 0; by_phase && index < count; index++)
        put_phase(page, BUFFER_ITEMS(&listing.rows, const struct profile_series *)[index]);
    page->out.failed |= listing.rows.failed;
    buffer_free(&listing.rows);
}
