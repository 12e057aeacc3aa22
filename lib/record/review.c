#include "record/review.h"

#include "record/bins.h"
#include "record/budget.h"
#include "record/deadline.h"
#include "record/events.h"
#include "record/gear.h"
#include "record/keep.h"
#include "record/node.h"
#include "record/realtime.h"
#include "record/steering.h"

#define REVIEW_INTERVAL_NS (10 * NS_PER_MS)

/* A pair is taken to be this exact, and the two clocks to drift apart by one part in this many at most. */
#define PAIR_DOUBT_NS NS_PER_US
#define DRIFT_PARTS 100000

/* Threads are mostly named as they start. Later reviews make no system call. */
#define NAMING_REVIEWS 16

static struct clock_pair take_pair(const struct thread *thread)
{
    if (!thread->on_system_clock)
        return clock_pair_take();

    uint64_t now = clock_now_ns();

    return (struct clock_pair){.ticks = now, .ns = now};
}

static void keep_pair(struct thread *thread, struct clock_pair pair)
{
    thread->reviewed = pair;
    thread->reviewed_ticks = pair.ticks;
    keep_resync(thread);
    poke(thread->record->paired_ticks, pair.ticks);
    poke(thread->record->paired_ns, pair.ns);
    for (uint32_t depth = 1; depth <= thread_depth(thread); depth++)
        thread->extra[depth].reviewed_begin_ticks = peek(thread->record->stack[depth].begin_ticks);
}

void review_start(struct thread *thread)
{
    thread->review_interval_ticks = ns_to_ticks(REVIEW_INTERVAL_NS, peek(this_process->rate));
    thread->reviews = 0;
    thread->anchor = take_pair(thread);
    keep_pair(thread, thread->anchor);
    bins_set_alarm(thread);
}

/* How far the counter moved on its own since the last review; 0 if the doubt in the rate explains it. */
static uint64_t jump_ticks(const struct thread *thread, struct clock_pair now, uint64_t rate)
{
    uint64_t elapsed_ns = now.ns - thread->reviewed.ns;
    uint64_t jump = now.ticks - thread->reviewed.ticks - ns_to_ticks(elapsed_ns, rate);
    uint64_t size_ns = ticks_to_ns(jump > INT64_MAX ? -jump : jump, rate);
    uint64_t allowed_ns = 2 * PAIR_DOUBT_NS + ticks_to_ns(now.doubt_ticks + thread->reviewed.doubt_ticks, rate) +
                          elapsed_ns / (peek(this_process->rate_baseline_ns) / PAIR_DOUBT_NS) +
                          elapsed_ns / DRIFT_PARTS;

    return size_ns > allowed_ns ? jump : 0;
}

static void repair_open_spans(struct thread *thread, struct clock_pair now, uint64_t jump)
{
    uint64_t longest_ticks = now.ticks - thread->reviewed.ticks - jump;

    for (uint32_t depth = 1; depth <= thread_depth(thread); depth++) {
        struct open_span *open = &thread->record->stack[depth];
        uint64_t begin = peek(open->begin_ticks);

        if (begin == 0)
            continue;
        if (begin == thread->extra[depth].reviewed_begin_ticks) {
            poke(open->begin_ticks, begin + jump);
        } else if (now.ticks - begin > longest_ticks) {
            /* It began since the last review, yet seems older than that, so it began before the jump. */
            poke(open->begin_ticks, now.ticks - LESSER(now.ticks - (begin + jump), longest_ticks));
        }
        if (thread->extra[depth].tagged_begin_ticks == begin)
            thread->extra[depth].tagged_begin_ticks = peek(open->begin_ticks);
    }
}

/* Threads may race here. Any rate that they leave is a good one. */
static void refine_rate(const struct thread *thread, struct clock_pair now)
{
    uint64_t baseline_ns = now.ns - thread->anchor.ns, rate = rate_between(thread->anchor, now);

    if (rate && baseline_ns / 2 >= peek(this_process->rate_baseline_ns)) {
        poke(this_process->rate, rate);
        poke(this_process->rate_baseline_ns, baseline_ns);
        poke(this_process->segment.header->rate, rate);
    }
}

uint64_t review_if_due(struct thread *thread, uint64_t now_ticks)
{
    if (now_ticks - thread->reviewed_ticks <= thread->review_interval_ticks)
        return now_ticks;

    struct clock_pair now = take_pair(thread);
    uint64_t jump = jump_ticks(thread, now, peek(this_process->rate));

    if (jump) {
        repair_open_spans(thread, now, jump);
        events_note(thread, NOTE_CLOCK_JUMP, NULL);
        deadlines_forget_starts(thread);
        thread->anchor = now;
        now_ticks = now.ticks;
    } else {
        refine_rate(thread, now);
    }
    budget_plan(thread, now_ticks);
    gear_review(thread, now_ticks - thread->reviewed_ticks);
    keep_pair(thread, now);
    thread->reviewed_ticks = now_ticks; /* other spans may end on this same reading */
    bins_set_alarm(thread);
    nodes_carry_if_due(thread);
    realtime_check(thread);
    steering_check(thread);
    if (thread->reviews < NAMING_REVIEWS) {
        thread->reviews++;
        thread_refresh_system_name(thread->record);
    }
    return now_ticks;
}
