#include "profile/cost.h"

#include "profile/figures.h"

static uint128 node_cost_ps(const struct sums *sums, const struct profile_process *process)
{
    const struct skipped_runs *estimate = &sums->estimate;
    uint64_t ordered = subtract_or_zero(sums->count + sums->open - estimate->runs, sums->fast_runs + estimate->samples);

    return (uint128)ordered * process->ordered_cost_ps + (uint128)sums->fast_runs * process->fast_cost_ps +
           (uint128)estimate->runs * process->counted_cost_ps + (uint128)estimate->samples * process->sample_cost_ps;
}

/* A row that sums threads counts as one of them for each rank, or as all if they were at work at once. */
static uint128 time_to_spend_ps(const struct profile_thread *thread, const struct profile_process *process,
                                uint128 in_spans_ns)
{
    uint128 life_ns = (uint128)process->life.wall_ns * GREATER(process->stands_for, 1);

    return (thread->threads > 1 ? GREATER(life_ns, in_spans_ns) : life_ns) * PS_PER_NS;
}

struct cost cost_of(const struct profile *profile)
{
    struct cost cost = {0};
    uint128 all_ps = 0;

    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(profile, index);
        const struct profile_process *process = profile_process_at(profile, thread->process);
        uint128 spent_ps = 0, spans = 0, in_spans_ns = 0;

        for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++) {
            const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[at];

            spent_ps += node_cost_ps(&node->sums, process);
            spans += node->sums.count;
            in_spans_ns += node->flags & NODE_ASYNC ? 0 : node->sums.self_ns + node->sums.open_self_ns;
        }
        all_ps += spent_ps;

        uint128 time_ps = time_to_spend_ps(thread, process, in_spans_ns);
        double budget = percent_of(process->budget_ppm, WHOLE_PPM), spent = percent_of(spent_ps, time_ps);

        if (budget > 0 && spent * cost.budget_percent >= cost.spent_percent * budget)
            cost = (struct cost){0, budget, spent, percent_of(spans * process->counted_cost_ps, time_ps)};
    }
    cost.ns = narrow_or_max(all_ps / PS_PER_NS);
    return cost;
}
