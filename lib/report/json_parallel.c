/* The JSON of ranks, balance, teams, phases and time. */
#include "profile/utilisation.h"
#include "report/json_writer.h"
#include "report/parallel.h"

#define USUAL_BINS 100

static const char *site_name(const struct page *page, uint32_t site)
{
    return profile_site_at(page->profile, site)->name;
}

static void put_rank(struct page *page, const struct profile_rank *rank, struct buffer *stakes)
{
    json_item(page);
    json_integer(page, "rank", rank->rank);
    json_string(page, "host", rank->life.host);
    json_integer(page, "pid", rank->life.pid);
    json_integer(page, "threads", rank->threads);
    json_integer(page, "wall_ns", rank->life.wall_ns);
    json_integer(page, "useful_ns", rank_useful_ns(rank));
    json_integer(page, "communication_ns", rank->communication_ns);
    json_integer(page, "wait_ns", rank->wait_ns);
    json_if_known(page, "cpu_ns", rank->life.cpu_ns, rank->life.peak_bytes > 0);
    json_if_known(page, "peak_memory_bytes", rank->life.peak_bytes, rank->life.peak_bytes > 0);
    if (page->options->by_rank) {
        choose_stakes(page, rank, stakes);
        json_word(page, "sites", "[");
        for (size_t index = 0; index < BUFFER_COUNT(stakes, struct profile_stake); index++) {
            const struct profile_stake *stake = &BUFFER_ITEMS(stakes, struct profile_stake)[index];

            json_word(page, NULL, "{");
            json_string(page, "name", site_name(page, stake->site));
            json_integer(page, "count", stake->count);
            json_integer(page, "total_ns", stake->total_ns);
            json_integer(page, "self_ns", stake->self_ns);
            buffer_add(&page->out, "}");
        }
        buffer_add(&page->out, "]");
    }
    buffer_add(&page->out, "}");
}

static void put_spread(struct page *page, const struct balance *balance, const struct spread *spread)
{
    const uint32_t members[] = {spread->least, spread->most};
    static const char *const keys[] = {"least", "most"};

    json_integer(page, "min_ns", spread->min);
    json_integer(page, "mean_ns", spread->mean);
    json_integer(page, "max_ns", spread->max);
    for (size_t index = 0; index < COUNT_OF(members); index++)
        json_integer(page, keys[index],
                     balance->of_ranks ? PROFILE_ITEMS(page->profile, ranks, rank)[members[index]].rank
                                       : profile_thread_at(page->profile, members[index])->thread_id);
}

static void put_spreads(struct page *page, const char *key, const struct balance *balance, const struct buffer *rows)
{
    json_list(page, key);
    for (size_t index = 0; index < BUFFER_COUNT(rows, struct site_spread); index++) {
        const struct site_spread *row = &BUFFER_ITEMS(rows, struct site_spread)[index];

        json_item(page);
        json_string(page, "name", site_name(page, row->site));
        json_integer(page, "lost_ns", row->lost_ns);
        put_spread(page, balance, &row->self);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_balance_object(struct page *page)
{
    struct balance balance;

    page->out.failed |= balance_find(&balance, page->profile, page->options->selection.filter) != 0;
    json_break_line(page);
    json_word(page, "balance", balance.members ? "{" : "null");
    if (balance.members) {
        json_string(page, "of", balance.of_ranks ? "ranks" : "threads");
        json_integer(page, "members", balance.members);
        json_real(page, "efficiency", balance.efficiency / 100);
        json_real(page, "load_balance", balance.load_balance / 100);
        json_real(page, "communication", balance.communication / 100);
        json_word(page, "useful", "{");
        put_spread(page, &balance, &balance.useful);
        buffer_add(&page->out, "}");
        put_spreads(page, "working", &balance, &balance.working);
        put_spreads(page, "waiting", &balance, &balance.waiting);
        buffer_add(&page->out, "}");
    }
    balance_free(&balance);
}

static void put_team_list(struct page *page, struct buffer *rows)
{
    static const char *const keys[TEAM_CAUSED_NS] = {"runs",       "short_runs", "members", "finished",
                                                     "slowest_ns", "longest_ns", "work_ns", "lost_ns"};

    rows->length = 0;
    teams_select(rows, page->profile, page->options->selection.filter);
    json_list(page, "teams");
    for (size_t index = 0; index < BUFFER_COUNT(rows, struct team_row); index++) {
        const struct team_row *row = &BUFFER_ITEMS(rows, struct team_row)[index];

        json_item(page);
        json_path(page, row->path);
        for (size_t field = 0; field < TEAM_CAUSED_NS; field++)
            json_integer(page, keys[field], row->fields[field]);
        json_if_known(page, "slowest_member", row->worst_member, row->worst_member != NO_INDEX);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_phase(struct page *page, const struct profile_series *phase, struct buffer *rows)
{
    json_item(page);
    json_string(page, "name", phase->name);
    json_integer(page, "at_ns", page_time_ns(page, phase_begin_unix_ns(page->profile, phase)));
    json_integer(page, "count", phase->count);
    json_integer(page, "total_ns", phase_length_ns(phase->sum));
    json_integer(page, "min_ns", phase_length_ns(phase->least));
    json_integer(page, "max_ns", phase_length_ns(phase->most));
    phase_select(rows, page->profile, phase->name, page->options->selection.filter);
    json_list(page, "sites");
    for (size_t index = 0; index < BUFFER_COUNT(rows, struct phase_row); index++) {
        const struct phase_row *row = &BUFFER_ITEMS(rows, struct phase_row)[index];

        json_item(page);
        json_string(page, "name", site_name(page, row->site));
        json_integer(page, "count", row->sums.count);
        json_integer(page, "total_ns", row->sums.total_ns);
        json_integer(page, "self_ns", row->sums.self_ns);
        json_integer(page, "min_ns", row->sums.min_ns);
        json_integer(page, "max_ns", row->sums.max_ns);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]}");
}

static void put_bins(struct page *page, struct utilisation *lane, enum lane_sort sort, uint32_t index)
{
    static const char *const keys[] = {"count", "self_ns", "busy_ns", "communication_ns", "idle_ns", "outside_ns"};

    utilisation_clear(lane);
    utilisation_add(lane, sort, index);
    for (size_t key = 0; key < (sort == LANE_SITE ? 2 : COUNT_OF(keys)); key++) {
        json_word(page, keys[key], "[");
        for (size_t at = 0; at < lane->grid.count; at++) {
            const lapse_bin *bin = &lane->bins[at];
            const uint64_t values[] = {bin->count,   bin_self_ns(bin),
                                       bin->busy_ns, bin->communication_ns,
                                       bin->idle_ns, utilisation_outside_ns(lane, at)};

            json_integer(page, NULL, values[key]);
        }
        buffer_add(&page->out, "]");
    }
}

static void put_lanes(struct page *page, struct utilisation *lane)
{
    const struct profile *profile = page->profile;
    struct selection selection = page->options->selection;
    struct rows rows;

    selection.flat = true;
    page_select(page, &rows, ALL_THREADS, &selection);
    json_list(page, "sites");
    for (size_t index = 0; index < rows_count(&rows); index++) {
        json_item(page);
        json_string(page, "name", site_name(page, row_at(&rows, index)->site));
        put_bins(page, lane, LANE_SITE, row_at(&rows, index)->site);
        buffer_add(&page->out, "}");
    }
    rows_free(&rows);
    buffer_add(&page->out, "]");
    json_list(page, "threads");
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread); index++) {
        if (profile_thread_at(profile, index)->strip_count == 0)
            continue;
        json_item(page);
        json_string(page, "name", profile_thread_at(profile, index)->name);
        json_if_known(page, "tid", profile_thread_at(profile, index)->thread_id,
                      profile_thread_at(profile, index)->thread_id != 0);
        put_bins(page, lane, LANE_THREAD, index);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
    json_list(page, "ranks");
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, ranks, rank); index++) {
        json_item(page);
        json_integer(page, "rank", PROFILE_ITEMS(profile, ranks, rank)[index].rank);
        put_bins(page, lane, LANE_RANK, index);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_timeline_object(struct page *page)
{
    struct utilisation lane;
    struct grid grid;

    if (!grid_choose(&grid, page->profile, page->summary.life.start_unix_ns, page->options->grid, USUAL_BINS))
        return;
    if (utilisation_open(&lane, page->profile, grid)) {
        json_break_line(page);
        json_word(page, "timeline", "{");
        json_integer(page, "from_ns", page_time_ns(page, grid.from_unix_ns));
        json_integer(page, "to_ns", page_time_ns(page, grid.to_unix_ns));
        put_bins(page, &lane, LANE_ALL, 0);
        put_lanes(page, &lane);
        buffer_add(&page->out, "}");
    } else {
        page->out.failed = true;
    }
    utilisation_close(&lane);
}

void json_parallel(struct page *page)
{
    struct buffer rows = {0}, phases = {0};

    json_list(page, "ranks");
    for (size_t index = 0; index < PROFILE_COUNT(page->profile, ranks, rank); index++)
        put_rank(page, &PROFILE_ITEMS(page->profile, ranks, rank)[index], &rows);
    buffer_add(&page->out, "]");
    json_integer(page, "clock_error_ns", page->summary.clock_error_ns);
    put_balance_object(page);
    put_team_list(page, &rows);
    phases_list(&phases, page->profile);
    json_list(page, "phases");
    for (size_t index = 0; index < BUFFER_COUNT(&phases, struct profile_series *); index++)
        put_phase(page, BUFFER_ITEMS(&phases, const struct profile_series *)[index], &rows);
    buffer_add(&page->out, "]");
    if (page->options->timeline)
        put_timeline_object(page);
    page->out.failed |= rows.failed || phases.failed;
    buffer_free(&rows);
    buffer_free(&phases);
}
