#include "record/calibrate.h"

#include "record/hot.h"
#include "record/node.h"

#define ROUNDS 4
#define SPANS_IN_A_ROUND 100

static uint32_t span_cost_ps(struct thread *thread, struct node *node, bool fast)
{
    uint64_t least_ns = UINT64_MAX;

    node->fast = fast;
    thread_leave(thread);
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start_ns = clock_now_ns();

        for (int span = 0; span < SPANS_IN_A_ROUND; span++)
            hot_calls.end(hot_calls.scope_begin(&site_calibration));

        uint64_t took_ns = clock_now_ns() - start_ns;

        least_ns = LESSER(least_ns, took_ns);
    }
    thread_enter();
    return (uint32_t)LESSER(least_ns * 1000 / SPANS_IN_A_ROUND, 1000000000);
}

void calibrate_once(struct thread *thread)
{
    /* Relaxed: it only picks one thread. */
    if (atomic_exchange_explicit(&this_process->calibrated, true, memory_order_relaxed))
        return;

    struct node *node = node_for_site(thread, 1, &site_calibration);

    thread->calibrating = true;
    if (node) {
        poke(this_process->segment.header->ordered_cost_ps, span_cost_ps(thread, node, false));
        poke(this_process->segment.header->fast_cost_ps, span_cost_ps(thread, node, true));
    }
    thread->calibrating = false;
}
