#include "record/calibrate.h"

#include "record/hot.h"
#include "record/node.h"
#include "record/sample.h"

#define ROUNDS 4
#define SPANS_IN_A_ROUND 100
#define MOST_COST_PS 1000000000

/* Long enough that a sample comes as a surprise to the CPU, as it will in the program. */
#define STRIDE 16
#define SAMPLED_ROUNDS 8
#define SPANS_IN_A_SAMPLED_ROUND (UINT64_C(32) * STRIDE)

static uint64_t run_spans_ps(struct thread *thread, int spans)
{
    const struct lapse_impl_calls *calls = hot_calls();

    thread_leave(thread);

    uint64_t start_ns = clock_now_ns();

    for (int span = 0; span < spans; span++)
        calls->end(calls->scope_begin(&site_calibration));

    uint64_t took_ns = clock_now_ns() - start_ns;

    thread_enter();
    return took_ns * PS_PER_NS;
}

/* No window ends and no sample comes meanwhile. */
static uint32_t span_cost_ps(struct thread *thread, struct node *node)
{
    uint64_t least_ps = MOST_COST_PS;

    for (int round = 0; round < ROUNDS; round++) {
        node->countdown = UINT16_MAX;

        uint64_t each_ps = run_spans_ps(thread, SPANS_IN_A_ROUND) / SPANS_IN_A_ROUND;

        least_ps = LESSER(least_ps, each_ps);
    }
    return (uint32_t)least_ps;
}

static void measure_sampling(struct thread *thread, struct node *node, struct span_costs *costs)
{
    uint64_t least_ps = MOST_COST_PS, least_ticks = UINT32_MAX;

    sample_start(thread, node, STRIDE);
    poke(costs->counted_ps, span_cost_ps(thread, node));
    node->countdown = 0;
    for (int round = 0; round < SAMPLED_ROUNDS; round++) {
        node_fold_latest(thread);

        uint64_t samples = own(node->record->timed), ticks = node_timed_self_ticks(node);
        uint64_t took_ps = run_spans_ps(thread, SPANS_IN_A_SAMPLED_ROUND);

        node_fold_latest(thread);
        samples = GREATER(own(node->record->timed) - samples, 1);
        took_ps = subtract_or_zero(took_ps, (SPANS_IN_A_SAMPLED_ROUND - samples) * peek(costs->counted_ps));
        least_ps = LESSER(least_ps, took_ps / samples);
        least_ticks = LESSER(least_ticks, (node_timed_self_ticks(node) - ticks) / samples);
    }
    sample_stop(thread, node);
    poke(costs->sample_ps, (uint32_t)least_ps);
    poke(costs->empty_sample_ticks, (uint32_t)least_ticks);
}

static void measure(struct thread *thread, struct node *node, struct span_costs *costs)
{
    node->fast = true;
    poke(costs->fast_ps, span_cost_ps(thread, node));
    node->fast = false;
    poke(costs->ordered_ps, span_cost_ps(thread, node));
    if (recorder_settings.budget_ppm > 0 && sample_prepare(thread, node))
        measure_sampling(thread, node, costs);
}

void calibrate_once(struct thread *thread)
{
    /* Relaxed: it only picks one thread. */
    if (atomic_exchange_explicit(&this_process->calibrated, true, memory_order_relaxed))
        return;

    struct node *node = node_for_site(thread, 1, &site_calibration);
    struct segment_header *header = this_process->segment.header;
    struct span_costs *costs = &this_process->costs;

    thread->calibrating = true;
    if (node)
        measure(thread, node, costs);
    thread->calibrating = false;
#define PUBLISH(field) poke(header->costs.field, peek(costs->field))
    PUBLISH(ordered_ps), PUBLISH(fast_ps), PUBLISH(counted_ps), PUBLISH(sample_ps), PUBLISH(empty_sample_ticks);
#undef PUBLISH
    poke(header->budget_ppm, recorder_settings.budget_ppm);
}
