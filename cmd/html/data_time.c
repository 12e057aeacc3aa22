/* What is drawn against the time of the run: the top sites, a lane for each rank or thread, and the phases. */
#include "html/data.h"
#include "profile/phases.h"

#define BINS 160
#define STACKED_SITES 9
#define MOST_LANES 1024 /* past this, neighbours share a lane */

enum measure {
    MEASURE_BUSY,
    MEASURE_COMMUNICATION,
    MEASURE_WAITING,
    MEASURE_OUTSIDE,
    MEASURES
};

static const char *const measure_keys[] = {"busy", "communication", "waiting", "outside"};

static uint64_t measure_ns(const struct utilisation *lane, size_t at, enum measure measure)
{
    const lapse_bin *bin = &lane->bins[at];
    const uint64_t values[] = {bin->busy_ns, bin->communication_ns, bin->idle_ns, utilisation_outside_ns(lane, at)};

    return values[measure];
}

static void put_whole(struct page *page, struct utilisation *lane)
{
    utilisation_add(lane, LANE_ALL, 0);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        json_list(page, measure_keys[measure]);
        for (size_t at = 0; at < BINS; at++)
            json_integer(page, NULL, measure_ns(lane, at, measure));
        buffer_add(&page->out, "]");
    }
}

/* An async site is in no bin, and gives its place to the next. */
static void put_top_sites(struct page *page, struct utilisation *lane, const struct rows *sites)
{
    json_list(page, "sites");
    for (size_t index = 0, count = 0; index < rows_count(sites) && count < STACKED_SITES; index++) {
        uint64_t any_ns = 0;

        utilisation_clear(lane);
        utilisation_add(lane, LANE_SITE, row_at(sites, index)->site);
        for (size_t at = 0; at < BINS; at++)
            any_ns |= bin_self_ns(&lane->bins[at]);
        if (any_ns == 0)
            continue;
        count++;
        json_item(page);
        data_site(page, "site", row_at(sites, index)->site);
        json_word(page, "self_ns", "[");
        for (size_t at = 0; at < BINS; at++)
            json_integer(page, NULL, bin_self_ns(&lane->bins[at]));
        buffer_add(&page->out, "]}");
    }
    buffer_add(&page->out, "]");
}

/* In whole percent of the time that its threads had in each bin, or of the bin where they lived for only a part. */
static void put_shares(struct page *page, const struct utilisation *lane)
{
    uint64_t bin_ns = GREATER((lane->grid.to_unix_ns - lane->grid.from_unix_ns) / BINS, 1);

    for (enum measure measure = 0; measure < MEASURES; measure++) {
        json_word(page, measure_keys[measure], "[");
        for (size_t at = 0; at < BINS; at++) {
            uint64_t had_ns = GREATER(GREATER(lane->alive_ns[at], bin_self_ns(&lane->bins[at])), bin_ns);

            json_integer(page, NULL, ((uint128)measure_ns(lane, at, measure) * 100 + had_ns / 2) / had_ns);
        }
        buffer_add(&page->out, "]");
    }
}

static void name_lane(struct page *page, bool of_ranks, uint32_t first, uint32_t last)
{
    const struct profile *profile = page->profile;
    struct buffer *name = &page->scratch;

    name->length = 0;
    if (of_ranks) {
        const struct profile_rank *ranks = PROFILE_ITEMS(profile, ranks, rank);

        buffer_printf(name, first == last ? "rank %u" : "ranks %u to %u", ranks[first].rank, ranks[last].rank);
    } else {
        const struct profile_thread *thread = profile_thread_at(profile, first);

        buffer_printf(name, thread->thread_id ? "%s (%u)" : "%s", thread->name, thread->thread_id);
        buffer_add(name, first == last ? "" : " and others");
    }
    json_string(page, "name", buffer_text(name));
}

static void put_lanes(struct page *page, struct utilisation *lane)
{
    const struct profile *profile = page->profile;
    bool of_ranks = page->summary.ranks > 1;
    struct buffer list = {0};

    for (uint32_t index = 0; index < (of_ranks ? page->summary.ranks : PROFILE_COUNT(profile, threads, thread));
         index++)
        if (of_ranks || profile_thread_at(profile, index)->strip_count > 0)
            buffer_append(&list, &index, sizeof index);

    const uint32_t *members = BUFFER_ITEMS(&list, uint32_t);
    size_t count = BUFFER_COUNT(&list, uint32_t), lanes = count > 1 ? LESSER(count, MOST_LANES) : 0;

    json_list(page, "lanes");
    for (size_t number = 0; number < lanes; number++) {
        size_t first = count * number / lanes, end = count * (number + 1) / lanes;

        utilisation_clear(lane);
        for (size_t at = first; at < end; at++)
            utilisation_add(lane, of_ranks ? LANE_RANK : LANE_THREAD, members[at]);
        json_item(page);
        name_lane(page, of_ranks, members[first], members[end - 1]);
        put_shares(page, lane);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
    page->out.failed |= list.failed;
    buffer_free(&list);
}

/* Each process has phases of its own. These are of the one that ended a phase first. */
static void put_stretches(struct page *page)
{
    const struct profile_sample *samples = PROFILE_ITEMS(page->profile, samples, sample);
    struct buffer phases = {0};
    uint32_t process = NO_INDEX;

    phases_list(&phases, page->profile);
    json_list(page, "stretches");
    for (size_t index = 0; index < BUFFER_COUNT(&phases, struct profile_series *); index++) {
        const struct profile_series *phase = BUFFER_ITEMS(&phases, const struct profile_series *)[index];

        for (size_t at = phase->first_sample; at < phase->first_sample + phase->sample_count; at++) {
            process = process == NO_INDEX ? samples[at].process : process;
            if (samples[at].process != process)
                continue;
            json_item(page);
            json_integer(page, "phase", index);
            json_integer(page, "from_ns",
                         page_time_ns(page, subtract_or_zero(samples[at].unix_ns, phase_length_ns(samples[at].value))));
            json_integer(page, "to_ns", page_time_ns(page, samples[at].unix_ns));
            buffer_add(&page->out, "}");
        }
    }
    buffer_add(&page->out, "]");
    page->out.failed |= phases.failed;
    buffer_free(&phases);
}

void data_time(struct page *page, const struct rows *sites)
{
    struct utilisation lane;
    struct grid grid;

    if (!grid_choose(&grid, page->profile, page->summary.life.start_unix_ns, page->options->grid, BINS)) {
        json_word(page, "time", "null");
        return;
    }
    if (utilisation_open(&lane, page->profile, grid)) {
        json_word(page, "time", "{");
        json_integer(page, "from_ns", page_time_ns(page, grid.from_unix_ns));
        json_integer(page, "to_ns", page_time_ns(page, grid.to_unix_ns));
        put_whole(page, &lane);
        put_top_sites(page, &lane, sites);
        put_lanes(page, &lane);
        put_stretches(page);
        buffer_add(&page->out, "}");
    } else {
        page->out.failed = true;
    }
    utilisation_close(&lane);
}
