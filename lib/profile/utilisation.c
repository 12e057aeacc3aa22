#include "profile/utilisation.h"

#include "profile/order.h"

bool grid_choose(struct grid *grid, const struct profile *profile, uint64_t start_unix_ns, struct grid_choice choice,
                 size_t usual_bins)
{
    uint64_t to_ns = choice.to_ns;

    for (uint32_t index = 0; !choice.to_ns && index < PROFILE_COUNT(profile, processes, process); index++) {
        const struct life *life = &profile_process_at(profile, index)->life;

        to_ns = GREATER(to_ns, subtract_or_zero(life->start_unix_ns + life->wall_ns, start_unix_ns));
    }
    uint64_t length_ns = subtract_or_zero(to_ns, choice.from_ns), count = choice.bins ? choice.bins : usual_bins;

    if (choice.bin_ns && length_ns > 0) {
        count = (length_ns - 1) / choice.bin_ns + 1;
        length_ns = narrow_or_max((uint128)count * choice.bin_ns);
    }
    *grid = (struct grid){start_unix_ns + choice.from_ns, start_unix_ns + choice.from_ns + length_ns, count};
    return length_ns > 0 && count <= MOST_GRID_BINS &&
           (uint128)start_unix_ns + choice.from_ns + length_ns <= UINT64_MAX;
}

bool utilisation_open(struct utilisation *utilisation, const struct profile *profile, struct grid grid)
{
    *utilisation = (struct utilisation){.profile = profile, .grid = grid};
    utilisation->bins = buffer_grow(&utilisation->memory, grid.count * (sizeof(lapse_bin) + sizeof(uint64_t)));
    utilisation->alive_ns = utilisation->bins ? (void *)(utilisation->bins + grid.count) : NULL;
    for (size_t index = 0; index < PROFILE_COUNT(profile, strips, strip); index++)
        order_add(&utilisation->by_site, PROFILE_ITEMS(profile, strips, strip)[index].site, index);
    buffer_sort(&utilisation->by_site, sizeof(struct order_item), order_compare);
    return utilisation->bins && !utilisation->by_site.failed;
}

void utilisation_close(struct utilisation *utilisation)
{
    buffer_free(&utilisation->memory);
    buffer_free(&utilisation->by_site);
}

void utilisation_clear(struct utilisation *utilisation)
{
    memset(utilisation->memory.bytes, 0, utilisation->memory.length);
}

static void add_alive(struct utilisation *utilisation, uint64_t from_unix_ns, uint64_t to_unix_ns, uint64_t threads)
{
    uint64_t begin = utilisation->grid.from_unix_ns;

    for (size_t bin = 0; bin < utilisation->grid.count && begin < to_unix_ns; bin++) {
        uint64_t end = grid_edge(&utilisation->grid, bin + 1);

        utilisation->alive_ns[bin] += subtract_or_zero(LESSER(end, to_unix_ns), GREATER(begin, from_unix_ns)) * threads;
        begin = end;
    }
}

/* A row that stands for many threads has no life of its own. */
static void add_thread_alive(struct utilisation *utilisation, uint32_t index)
{
    const struct profile_thread *thread = profile_thread_at(utilisation->profile, index);
    const struct life *life = &profile_process_at(utilisation->profile, thread->process)->life;

    if (thread->thread_id != 0)
        add_alive(utilisation, life->start_unix_ns + (thread->thread_id == life->pid ? 0 : thread->start_ns),
                  life->start_unix_ns + thread->end_ns, 1);
}

static void add_rank_alive(struct utilisation *utilisation, const struct profile_rank *rank)
{
    const struct profile_process *process =
        rank->process == NO_INDEX ? NULL : profile_process_at(utilisation->profile, rank->process);

    for (size_t number = 0; process && number < process->thread_count; number++)
        add_thread_alive(utilisation, (uint32_t)(process->first_thread + number));
    if (!process)
        add_alive(utilisation, rank->life.start_unix_ns, rank->life.start_unix_ns + rank->life.wall_ns, rank->threads);
}

static void add_all(struct utilisation *utilisation)
{
    const struct profile *profile = utilisation->profile;

    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread); index++) {
        thread_add_bins(profile, index, &utilisation->grid, utilisation->bins);
        add_thread_alive(utilisation, index);
    }
    for (size_t index = 0; index < PROFILE_COUNT(profile, ranks, rank); index++)
        if (PROFILE_ITEMS(profile, ranks, rank)[index].process == NO_INDEX)
            add_rank_alive(utilisation, &PROFILE_ITEMS(profile, ranks, rank)[index]);
}

static void add_site(struct utilisation *utilisation, uint32_t site)
{
    const struct order_item *items = BUFFER_ITEMS(&utilisation->by_site, struct order_item);
    size_t count = BUFFER_COUNT(&utilisation->by_site, struct order_item), first = 0;

    for (size_t end = count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (items[middle].key < site)
            first = middle + 1;
        else
            end = middle;
    }
    for (; first < count && items[first].key == site; first++)
        strip_add(&PROFILE_ITEMS(utilisation->profile, strips, strip)[items[first].index], &utilisation->grid,
                  utilisation->bins);
}

void utilisation_add(struct utilisation *utilisation, enum lane_sort sort, uint32_t index)
{
    const struct profile *profile = utilisation->profile;

    if (sort == LANE_ALL) {
        add_all(utilisation);
    } else if (sort == LANE_SITE) {
        add_site(utilisation, index);
    } else if (sort == LANE_THREAD) {
        thread_add_bins(profile, index, &utilisation->grid, utilisation->bins);
        add_thread_alive(utilisation, index);
    } else {
        rank_add_bins(profile, &PROFILE_ITEMS(profile, ranks, rank)[index], &utilisation->grid, utilisation->bins);
        add_rank_alive(utilisation, &PROFILE_ITEMS(profile, ranks, rank)[index]);
    }
}
