#include "record/deadline.h"

#include "record/flight.h"
#include "record/node.h"
#include "record/steps.h"

/* Starts that follow a watched one this closely stay on the hot path. They share its reading of the CPU time, which
 * takes two system calls, and the intervals between them are not seen. */
#define WATCH_INTERVAL_NS (20 * NS_PER_US)

struct watch {
    struct node *node, *period;
    struct watch *older;
    uint64_t start_ticks, timed_before; /* of the last watched start; 0 ticks for none */
    uint64_t usage_ticks;               /* 0 until there is a reading */
    struct thread_usage usage;
};

void deadline_arrange(struct thread *thread, struct node *node)
{
    bool wanted = node->deadline_ticks != UINT64_MAX && !(node->flags & NODE_ASYNC);

    if (wanted && !node->watch && (node->watch = pool_take(&thread->pool, sizeof *node->watch))) {
        *node->watch = (struct watch){.node = node, .older = thread->watches};
        thread->watches = node->watch;
    }
    node->watch_ticks = (wanted && node->watch) || !node->in_bin ? 0 : UINT64_MAX;
}

static void record_interval(struct thread *thread, struct watch *watch, uint64_t now_ticks, uint64_t starts)
{
    uint64_t ticks = now_ticks - watch->start_ticks;

    if (!watch->period)
        watch->period = node_for_period(thread, watch->node);
    if (!watch->period)
        return;
    if (starts == 1 && ticks <= LONGEST_TICKS) {
        step_log(thread, watch->period, now_ticks, ticks, 0, 0);
        node_fold_latest(thread);
    } else {
        owner_add(watch->period->record->untimed, starts);
    }
}

uint64_t deadline_watch_start(struct thread *thread, struct node *node, uint64_t now_ticks)
{
    struct watch *watch = node->watch;

    node_fold_latest(thread);

    uint64_t timed = own(node->record->timed);

    if (watch->start_ticks)
        record_interval(thread, watch, now_ticks, timed - watch->timed_before);
    watch->start_ticks = now_ticks;
    watch->timed_before = timed;
    node->watch_ticks = now_ticks + ns_to_ticks(WATCH_INTERVAL_NS, peek(this_process->rate));
    if (recorder_settings.misses == 0)
        return step_read_clock(thread, node->fast);
    watch->usage = usage_of_thread();
    watch->usage_ticks = step_read_clock(thread, node->fast);
    return watch->usage_ticks;
}

void deadlines_forget_starts(struct thread *thread)
{
    for (struct watch *watch = thread->watches; watch; watch = watch->older) {
        watch->start_ticks = 0;
        deadline_arrange(thread, watch->node);
    }
}

static void measure_usage(struct incident *incident, const struct watch *watch)
{
    struct thread_usage now = usage_of_thread();
    uint64_t rate = peek(this_process->rate), early_ticks = incident->end_ticks - incident->ticks - watch->usage_ticks;

    if (ticks_to_ns(early_ticks, rate) > WATCH_INTERVAL_NS || now.cpu_ns == 0)
        return; /* it got its deadline while it was open, or the counter jumped */
    /* The time from the reading to the begin is taken to have been work, so that the span is never charged too much. */
    incident->cpu_ns = subtract_or_zero(now.cpu_ns - watch->usage.cpu_ns, ticks_to_ns(early_ticks, rate));
    incident->waits = now.waits - watch->usage.waits;
    incident->preemptions = now.preemptions - watch->usage.preemptions;
    incident->faults = now.faults - watch->usage.faults;
}

void deadline_missed(struct thread *thread, struct node *node, uint64_t end_ticks, uint64_t ticks, uint64_t tag)
{
    struct incident incident = {
        .node = node, .end_ticks = end_ticks, .ticks = ticks, .tag = tag, .cpu_ns = UNKNOWN_CPU};

    owner_add(node->record->missed, 1);
    if (!flight_admit_miss(&incident))
        return;
    if (node->watch && node->watch->usage_ticks)
        measure_usage(&incident, node->watch);
    flight_record(thread, &incident);
}
