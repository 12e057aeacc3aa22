#include "charm/plan.h"

#include <stdlib.h>
#include <string.h>

/* Charm++'s own default. */
#define MOST_WRITTEN_BINS 60000

static const struct profile_node *node_at(const struct profile *profile, size_t index)
{
    return &PROFILE_ITEMS(profile, nodes, node)[index];
}

static uint32_t site_of(const struct profile *profile, const struct profile_node *node)
{
    return profile_path_at(profile, node->path)->site;
}

static void add_rank(struct plan *plan, const struct profile_rank *rank)
{
    struct pe pe = {.rank = rank, .life = &rank->life, .process = rank->process, .threads = GREATER(rank->threads, 1)};

    if (rank->process != NO_INDEX) {
        pe.first_row = (uint32_t)profile_process_at(plan->profile, rank->process)->first_thread;
        pe.row_count = (uint32_t)profile_process_at(plan->profile, rank->process)->thread_count;
    }
    buffer_append(&plan->pes, &pe, sizeof pe);
}

static bool has_own_time(const struct profile *profile, const struct profile_thread *thread)
{
    for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++)
        if (!(node_at(profile, at)->flags & NODE_ASYNC))
            return true;
    return thread->strip_count > 0;
}

static void add_thread(struct plan *plan, uint32_t row)
{
    const struct profile_thread *thread = profile_thread_at(plan->profile, row);
    struct pe pe = {.life = &profile_process_at(plan->profile, thread->process)->life,
                    .process = thread->process,
                    .first_row = row,
                    .row_count = 1,
                    .threads = GREATER(thread->threads, 1)};

    if (has_own_time(plan->profile, thread))
        buffer_append(&plan->pes, &pe, sizeof pe);
}

/* The ranks of a job, and then the threads of any process that is not one of them. */
static void choose_pes(struct plan *plan)
{
    const struct profile *profile = plan->profile;
    const struct profile_rank *ranks = PROFILE_ITEMS(profile, ranks, rank);
    size_t rank_count = PROFILE_COUNT(profile, ranks, rank);
    struct map taken = {0};

    for (size_t index = 0; index < rank_count; index++) {
        plan->has_summed_ranks |= ranks[index].process == NO_INDEX;
        if (rank_count > 1 || plan->has_summed_ranks) {
            add_rank(plan, &ranks[index]);
            map_set(&taken, ranks[index].process, 0);
        }
    }
    for (uint32_t row = 0; row < PROFILE_COUNT(profile, threads, thread); row++) {
        uint32_t process = profile_thread_at(profile, row)->process;
        bool is_their_sum = plan->has_summed_ranks && profile_process_at(profile, process)->stands_for > 0;

        if (!is_their_sum && map_get(&taken, process) == NO_INDEX)
            add_thread(plan, row);
    }
    plan->pes.failed |= taken.failed;
    map_free(&taken);
}

static void choose_entries(struct plan *plan)
{
    const struct profile *profile = plan->profile;
    struct map nested = {0}, async = {0};

    for (size_t index = 0; index < PROFILE_COUNT(profile, nodes, node); index++)
        map_set(node_at(profile, index)->flags & NODE_ASYNC ? &async : &nested,
                site_of(profile, node_at(profile, index)), 0);
    for (uint32_t site = 0; site < PROFILE_COUNT(profile, sites, site); site++) {
        /* A summed rank's row does not tell a site's async time from the rest. */
        bool inseparable = plan->has_summed_ranks && map_get(&async, site) != NO_INDEX;

        if (map_get(&nested, site) == NO_INDEX || inseparable || profile_site_at(profile, site)->kind == LAPSE_WAIT)
            continue;
        map_set(&plan->entry_of_site, site, plan_entry_count(plan));
        buffer_append(&plan->entries, &site, sizeof site);
    }
    plan->has_async = async.count > 0;
    plan->entries.failed |= nested.failed || async.failed || plan->entry_of_site.failed;
    map_free(&nested);
    map_free(&async);
}

static void choose_marks(struct plan *plan)
{
    for (size_t index = 0; index < PROFILE_COUNT(plan->profile, series, series); index++) {
        const struct profile_series *series = &PROFILE_ITEMS(plan->profile, series, series)[index];

        if (series->type == SERIES_MARK && plan_mark_count(plan) < MOST_MARK_NUMBERS)
            buffer_append(&plan->marks, &series, sizeof(struct profile_series *));
    }
}

/* A millisecond times a power of two survives Projections' floating point, which rounds down to microseconds. */
static void choose_grid(struct plan *plan)
{
    uint64_t from_ns = UINT64_MAX, to_ns = 0, widest_ns = 0, width_ns = NS_PER_MS;

    for (uint32_t number = 0; number < plan_pe_count(plan); number++) {
        const struct life *life = plan_pe(plan, number)->life;

        from_ns = LESSER(from_ns, life->start_unix_ns);
        to_ns = GREATER(to_ns, life->start_unix_ns + life->wall_ns);
    }
    for (size_t index = 0; index < PROFILE_COUNT(plan->profile, strips, strip); index++)
        widest_ns = GREATER(widest_ns, PROFILE_ITEMS(plan->profile, strips, strip)[index].width_ns);

    uint64_t last_ns = subtract_or_zero(subtract_or_zero(to_ns, from_ns), 1);

    while (width_ns < LESSER(widest_ns, UINT64_MAX / 2) || last_ns / width_ns >= MOST_WRITTEN_BINS)
        width_ns *= 2;
    plan->width_ns = width_ns;
    plan->grid = (struct grid){.from_unix_ns = from_ns, .count = last_ns / width_ns + 1};
    plan->grid.to_unix_ns = narrow_or_max(from_ns + (uint128)plan->grid.count * width_ns);
}

static struct entry_totals *totals_of(const struct plan *plan, uint32_t site)
{
    uint32_t entry = map_get(&plan->entry_of_site, site);

    return entry == NO_INDEX ? NULL : &plan->totals[entry];
}

static void tally_row(struct plan *plan, const struct profile_thread *thread)
{
    const struct grid whole = {plan->grid.from_unix_ns, plan->grid.to_unix_ns, 1};

    for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++) {
        const struct profile_node *node = node_at(plan->profile, at);
        struct entry_totals *totals = totals_of(plan, site_of(plan->profile, node));

        if (!totals || node->flags & NODE_ASYNC)
            continue;
        totals->self_ns = narrow_or_max(totals->self_ns + node->sums.self_ns + node->sums.open_self_ns);
        totals->count += node->sums.count + node->sums.open;
        totals->open += node->sums.open;
        totals->max_ns = GREATER(totals->max_ns, node->sums.max_ns);
    }
    for (size_t at = thread->first_strip; at < thread->first_strip + thread->strip_count; at++) {
        const struct profile_strip *strip = &PROFILE_ITEMS(plan->profile, strips, strip)[at];
        struct entry_totals *totals = totals_of(plan, strip->site);

        if (totals)
            strip_add(strip, &whole, &totals->binned);
    }
}

static void tally_summed_rank(struct plan *plan, const struct profile_rank *rank)
{
    rank_stakes(plan->profile, rank, &plan->stakes);
    for (size_t index = 0; index < BUFFER_COUNT(&plan->stakes, struct profile_stake); index++) {
        const struct profile_stake *stake = &BUFFER_ITEMS(&plan->stakes, struct profile_stake)[index];
        struct entry_totals *totals = totals_of(plan, stake->site);

        if (totals)
            *totals = (struct entry_totals){.self_ns = stake->self_ns, .count = stake->count};
    }
}

void plan_tally(struct plan *plan, const struct pe *pe)
{
    memset(plan->totals, 0, plan_entry_count(plan) * sizeof *plan->totals);
    if (pe->process == NO_INDEX)
        tally_summed_rank(plan, pe->rank);
    for (uint32_t row = pe->first_row; row < pe->first_row + pe->row_count; row++)
        tally_row(plan, profile_thread_at(plan->profile, row));
}

static bool bins_add_up(struct plan *plan)
{
    for (uint32_t number = 0; number < plan_pe_count(plan); number++) {
        plan_tally(plan, plan_pe(plan, number));
        for (const struct entry_totals *totals = plan->totals; totals < plan->totals + plan_entry_count(plan); totals++)
            if (bin_self_ns(&totals->binned) != totals->self_ns || totals->binned.count + totals->open != totals->count)
                return false;
    }
    return true;
}

bool plan_make(struct plan *plan, const struct profile *profile)
{
    *plan = (struct plan){.profile = profile};
    choose_pes(plan);
    choose_entries(plan);
    choose_marks(plan);
    choose_grid(plan);
    plan->totals = calloc(plan_entry_count(plan) + 1, sizeof *plan->totals);
    plan->bins = calloc(plan->grid.count, sizeof *plan->bins);
    if (!plan->totals || !plan->bins || plan->pes.failed || plan->entries.failed || plan->marks.failed)
        return false;
    plan->has_detail = !plan->has_summed_ranks && bins_add_up(plan);
    return true;
}

void plan_free(struct plan *plan)
{
    buffer_free(&plan->pes);
    buffer_free(&plan->entries);
    buffer_free(&plan->marks);
    buffer_free(&plan->stakes);
    map_free(&plan->entry_of_site);
    free(plan->totals);
    free(plan->bins);
}
