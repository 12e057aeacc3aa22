#include "record/budget.h"

#include "record/node.h"
#include "record/sample.h"
#include "record/steps.h"
#include "text/hash.h"

/* The costs are the least that were measured, so some of the budget is held back. */
#define USABLE_PERCENT 80

/* Budget that went unused, or was overspent, in about this long is made up for, over so many reviews. */
#define MEMORY_NS NS_PER_S
#define CATCH_UP_REVIEWS 8

/* However tight the budget, a site is timed this often. One that runs under eight times as often is not sampled. */
#define LEAST_SAMPLES_A_SECOND 400
#define LEAST_RUNS_A_SAMPLE 8

/* A stride longer than this saves little, so it is only for a site that still gets this many times those samples. */
#define USUAL_MOST_STRIDE 128U
#define PLENTY_OF_SAMPLES 50

#define LONGEST_PERIOD_NS (1000 * NS_PER_S)

/* The time since the last plan. */
struct period {
    uint64_t least_samples;
    uint64_t sampler_spans;      /* that the candidates timed */
    uint64_t spent_ps, fixed_ps; /* on all spans, and on those that the plan has no say in */
};

static struct thread_moment moment_of(const struct thread *thread, uint64_t now_ticks)
{
    return (struct thread_moment){now_ticks, thread_ticks_in_spans(thread),
                                  POSITION_FINISHED(own(thread->record->position))};
}

void budget_start(struct thread *thread)
{
    thread->budget.seed = hash_mix(peek(thread->record->start_ns), thread->number);
    thread->budget.started = thread->budget.planned = moment_of(thread, step_read_clock(thread, true));
}

void budget_rebase(struct node *node)
{
    struct sampler *sampler = node->sampler;

    if (!sampler)
        return;
    /* These wrap below zero, and come right when subtracted. */
    sampler->seen_timed -= own(node->record->timed);
    sampler->seen_untimed -= own(node->record->untimed);
    sampler->seen_self_ticks -= node_self_ticks(node);
}

static void catch_up(struct sampler *sampler)
{
    sampler->seen_timed = own(sampler->node->record->timed);
    sampler->seen_untimed = own(sampler->node->record->untimed);
    sampler->seen_self_ticks = node_self_ticks(sampler->node);
}

void budget_notice(struct thread *thread, struct node *node)
{
    if (recorder_settings.budget_ppm == 0 || !sample_is_allowed(node) || node->path->site == &site_calibration)
        return;

    struct sampler *sampler = sample_prepare(thread, node);

    if (!sampler || sampler->listed)
        return;
    sampler->listed = true;
    sampler->next = thread->budget.candidates;
    thread->budget.candidates = sampler;
    catch_up(sampler);
}

static uint64_t timing_ps(const struct node *node)
{
    return node->fast ? peek(this_process->costs.fast_ps) : peek(this_process->costs.ordered_ps);
}

static uint64_t sampling_ps(uint64_t runs, uint64_t samples)
{
    return (runs - samples) * peek(this_process->costs.counted_ps) + samples * peek(this_process->costs.sample_ps);
}

static uint64_t share_ps(uint64_t ns)
{
    return (uint64_t)((uint128)ns * PS_PER_NS * recorder_settings.budget_ppm * USABLE_PERCENT / 100 / WHOLE_PPM);
}

/* Sets its `runs`, to 0 if it is too rare or too long for sampling to help. */
static void survey(struct sampler *sampler, struct period *period)
{
    const struct node *node = sampler->node;
    uint64_t timed = own(node->record->timed) - sampler->seen_timed;
    uint64_t runs = timed + own(node->record->untimed) - sampler->seen_untimed;
    uint64_t self_ticks = node_self_ticks(node) - sampler->seen_self_ticks;
    uint64_t spent_ps = node->sampled ? sampling_ps(runs, timed) : runs * timing_ps(node);
    bool is_short = runs * timing_ps(node) > share_ps(ticks_to_ns(self_ticks, peek(this_process->rate)));
    bool is_frequent = runs >= period->least_samples * LEAST_RUNS_A_SAMPLE;

    sampler->runs = is_short && is_frequent && sample_is_allowed(node) ? runs : 0;
    sampler->most_stride =
        (uint32_t)LESSER(GREATER(runs / period->least_samples / PLENTY_OF_SAMPLES, USUAL_MOST_STRIDE), MOST_STRIDE);
    period->sampler_spans += timed;
    period->spent_ps += spent_ps;
    period->fixed_ps += sampler->runs ? 0 : spent_ps;
    catch_up(sampler);
}

/* A node in ordered gear is noticed again if it runs often. One that the user holds in fast gear would not be. */
static void survey_candidates(struct thread *thread, struct period *period)
{
    for (struct sampler **link = &thread->budget.candidates, *sampler; (sampler = *link);) {
        survey(sampler, period);
        if (sampler->runs == 0)
            sample_stop(thread, sampler->node);
        sampler->listed = sampler->runs > 0 || sampler->node->fast;
        if (sampler->listed)
            link = &sampler->next;
        else
            *link = sampler->next;
    }
}

/* 1 if every run is to be timed. */
static uint32_t stride_for(const struct sampler *sampler, uint64_t samples)
{
    uint64_t stride = LESSER(ROUND_UP(sampler->runs, samples) / samples, sampler->most_stride);
    bool saves = stride >= LEAST_STRIDE && sampling_ps(stride, 1) < stride * timing_ps(sampler->node);

    return saves ? (uint32_t)stride : 1;
}

static uint64_t cost_with(const struct thread *thread, uint64_t samples)
{
    uint64_t cost_ps = 0;

    for (const struct sampler *sampler = thread->budget.candidates; sampler; sampler = sampler->next) {
        uint32_t stride = stride_for(sampler, samples);

        cost_ps +=
            stride > 1 ? sampling_ps(sampler->runs, sampler->runs / stride) : sampler->runs * timing_ps(sampler->node);
    }
    return cost_ps;
}

/* The most samples that each candidate can have, to within a quarter. So the most frequent are the first to give way.
 */
static uint64_t affordable_samples(const struct thread *thread, const struct period *period, int64_t allowed_ps)
{
    uint64_t samples = period->least_samples;

    for (const struct sampler *sampler = thread->budget.candidates; sampler; sampler = sampler->next)
        samples = GREATER(samples, sampler->runs);
    if ((int64_t)cost_with(thread, period->least_samples) > allowed_ps)
        return period->least_samples;
    while (samples > period->least_samples && (int64_t)cost_with(thread, samples) > allowed_ps)
        samples -= (samples + 3) / 4;
    return GREATER(samples, period->least_samples);
}

void budget_plan(struct thread *thread, uint64_t now_ticks)
{
    if (recorder_settings.budget_ppm == 0 || thread->calibrating)
        return;

    struct budget *budget = &thread->budget;
    uint64_t ns = LESSER(ticks_to_ns(now_ticks - budget->planned.ticks, peek(this_process->rate)), LONGEST_PERIOD_NS);
    struct period period = {.least_samples = GREATER(ns * LEAST_SAMPLES_A_SECOND / NS_PER_S, 1)};

    survey_candidates(thread, &period);

    uint64_t spans = POSITION_FINISHED(own(thread->record->position)) - budget->planned.spans;
    uint64_t others_ps = subtract_or_zero(spans, period.sampler_spans) * peek(this_process->costs.ordered_ps);
    int64_t most_ps = (int64_t)share_ps(MEMORY_NS);

    budget->spare_ps += (int64_t)share_ps(ns) - (int64_t)(period.spent_ps + others_ps);
    budget->spare_ps = LESSER(GREATER(budget->spare_ps, -most_ps), most_ps);

    int64_t allowed_ps =
        (int64_t)share_ps(ns) + budget->spare_ps / CATCH_UP_REVIEWS - (int64_t)(period.fixed_ps + others_ps);
    uint64_t samples = affordable_samples(thread, &period, allowed_ps);

    for (struct sampler *sampler = budget->candidates; sampler; sampler = sampler->next) {
        uint32_t stride = stride_for(sampler, samples);

        if (stride > 1)
            sample_start(thread, sampler->node, stride);
        else
            sample_stop(thread, sampler->node);
    }
    budget->planned = moment_of(thread, now_ticks);
}
