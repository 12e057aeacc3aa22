#include "profile/ranks.h"

static uint64_t shown_self_ns(const struct profile_node *node)
{
    return narrow_or_max(node->sums.self_ns + node->sums.open_self_ns);
}

struct profile_rank rank_of_process(const struct profile *profile, uint32_t index)
{
    const struct profile_process *process = profile_process_at(profile, index);
    struct profile_rank rank = {.process_id = process->id,
                                .rank = process->rank,
                                .process = index,
                                .life = process->life,
                                .outside_ns = process->life.wall_ns};

    for (size_t number = 0; number < process->thread_count; number++) {
        const struct profile_thread *thread = profile_thread_at(profile, (uint32_t)(process->first_thread + number));

        rank.threads += thread->threads;
        for (size_t at = 0; thread->thread_id == process->life.pid && at < thread->node_count; at++) {
            const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[thread->first_node + at];
            const struct profile_site *site = profile_site_at(profile, profile_path_at(profile, node->path)->site);
            uint64_t self_ns = node->flags & NODE_ASYNC ? 0 : shown_self_ns(node);

            rank.outside_ns = subtract_or_zero(rank.outside_ns, self_ns);
            rank.communication_ns += site->kind == LAPSE_COMMUNICATION ? self_ns : 0;
            rank.wait_ns += site->kind == LAPSE_WAIT ? self_ns : 0;
            rank.setup_ns += site->kind == LAPSE_DRIVER && strcmp(site->category, MPI_CATEGORY) == 0 ? self_ns : 0;
        }
    }
    return rank;
}

static void add_thread_stakes(const struct profile *profile, uint32_t index, struct buffer *stakes)
{
    const struct profile_thread *thread = profile_thread_at(profile, index);

    for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++) {
        const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[at];
        bool recursive = node->flags & NODE_RECURSIVE;
        struct profile_stake stake = {
            .site = profile_path_at(profile, node->path)->site,
            .count = node->sums.count + node->sums.open,
            .total_ns = recursive ? 0 : narrow_or_max(node->sums.total_ns + node->sums.open_ns),
            .self_ns = recursive && node->flags & NODE_ASYNC ? 0 : shown_self_ns(node),
        };

        buffer_append(stakes, &stake, sizeof stake);
    }
}

static int by_site(const void *left, const void *right)
{
    return ORDER_OF(((const struct profile_stake *)left)->site, ((const struct profile_stake *)right)->site);
}

static void join_stakes(struct buffer *stakes)
{
    struct profile_stake *items = BUFFER_ITEMS(stakes, struct profile_stake);
    size_t kept = 0;

    buffer_sort(stakes, sizeof *items, by_site);
    for (size_t index = 0; index < BUFFER_COUNT(stakes, struct profile_stake); index++) {
        if (kept == 0 || items[kept - 1].site != items[index].site) {
            items[kept++] = items[index];
            continue;
        }
        items[kept - 1].count += items[index].count;
        items[kept - 1].total_ns += items[index].total_ns;
        items[kept - 1].self_ns += items[index].self_ns;
    }
    stakes->length = kept * sizeof *items;
}

void thread_stakes(const struct profile *profile, uint32_t thread, struct buffer *stakes)
{
    stakes->length = 0;
    add_thread_stakes(profile, thread, stakes);
    join_stakes(stakes);
}

void rank_stakes(const struct profile *profile, const struct profile_rank *rank, struct buffer *stakes)
{
    struct cursor row = rank->stakes;

    stakes->length = 0;
    if (rank->process != NO_INDEX) {
        const struct profile_process *process = profile_process_at(profile, rank->process);

        for (size_t number = 0; number < process->thread_count; number++)
            add_thread_stakes(profile, (uint32_t)(process->first_thread + number), stakes);
        join_stakes(stakes);
    }
    while (row.next < row.end && !row.bad) {
        struct profile_stake stake = {.site = map_get(&profile->site_hashes, take_number(&row))};

        stake.count = take_number(&row);
        stake.self_ns = take_number(&row);
        stake.total_ns = stake.self_ns + take_number(&row);
        if (!row.bad && stake.site != NO_INDEX)
            buffer_append(stakes, &stake, sizeof stake);
    }
}

void thread_add_bins(const struct profile *profile, uint32_t index, const struct grid *grid, lapse_bin *bins)
{
    const struct profile_thread *thread = profile_thread_at(profile, index);

    for (size_t at = thread->first_strip; at < thread->first_strip + thread->strip_count; at++)
        strip_add(&PROFILE_ITEMS(profile, strips, strip)[at], grid, bins);
}

void rank_add_bins(const struct profile *profile, const struct profile_rank *rank, const struct grid *grid,
                   lapse_bin *bins)
{
    const struct profile_process *process =
        rank->process == NO_INDEX ? NULL : profile_process_at(profile, rank->process);
    struct cursor row = rank->strips;

    for (size_t number = 0; process && number < process->thread_count; number++)
        thread_add_bins(profile, (uint32_t)(process->first_thread + number), grid, bins);
    while (row.next < row.end && !row.bad) {
        lapse_kind kind = (lapse_kind)take_small(&row, LAPSE_WAIT + 1);
        struct profile_strip strip = strip_take(&row, &rank->life);

        strip.kind = kind;
        if (!row.bad)
            strip_add(&strip, grid, bins);
    }
}
