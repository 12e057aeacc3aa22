#include "record/gear.h"

#include "record/budget.h"
#include "record/node.h"
#include "record/steps.h"

/* Fast gear is for a thread whose spans come this often, and there for a node with this little time of its own.
 * A longer span is hardly disturbed by two fences, and without them its cache misses could be charged to a neighbour.
 */
#define FAST_PERIOD_NS 1000
#define FAST_SELF_NS 100

/* A node is judged on its first window, and then on longer ones, which take the slow path less often. */
#define FIRST_WINDOW_RUNS 64
#define WINDOW_RUNS 255

/* A fast node is judged again at the first review after this many runs. */
#define TRUSTED_RUNS 2048

static void shift(struct node *node, bool fast)
{
    struct node_record *record = node->record;
    uint64_t timed = own(record->timed);

    node->fast = fast;
    owner_add(record->fast_runs, fast ? -timed : timed);
    poke(record->in_fast_gear, fast);
}

void gear_shift_down(struct thread *thread, struct node *node)
{
    if (node->fast)
        shift(node, false);
    node->successor = &thread->root;
    node->countdown = 0;
    node->window.start_ticks = 0;
}

void gear_start(struct thread *thread, struct node *node)
{
    gear_shift_down(thread, node);
    if (recorder_settings.clock_mode == CLOCK_MODE_FAST && !thread->on_system_clock) {
        shift(node, true);
        budget_notice(thread, node);
    }
}

static bool are_frequent(uint64_t spans, uint64_t ticks)
{
    return ticks_to_ns(ticks, peek(this_process->rate)) <= spans * FAST_PERIOD_NS;
}

static bool earns_fast_gear(const struct gear_window *then, const struct gear_window *now)
{
    uint64_t self_ns = ticks_to_ns(subtract_or_zero(now->self_ticks, then->self_ticks), peek(this_process->rate));

    return now->runs > then->runs && self_ns <= (now->runs - then->runs) * FAST_SELF_NS &&
           are_frequent(now->thread_spans - then->thread_spans, now->start_ticks - then->start_ticks);
}

void gear_consider(struct thread *thread, struct node *node)
{
    node_fold_latest(thread);

    struct gear_window then = node->window;
    bool whole = then.start_ticks != 0;

    node->window = (struct gear_window){.start_ticks = step_read_clock(thread, true),
                                        .runs = own(node->record->timed),
                                        .self_ticks = node_timed_self_ticks(node),
                                        .thread_spans = POSITION_FINISHED(own(thread->record->position))};
    node->countdown = whole ? WINDOW_RUNS : FIRST_WINDOW_RUNS;
    if (!whole || node->path->site == &site_calibration)
        return;
    budget_notice(thread, node);
    if (thread->on_system_clock || recorder_settings.clock_mode != CLOCK_MODE_AUTO ||
        !earns_fast_gear(&then, &node->window))
        return;
    shift(node, true);
    if (!node->in_fast_list) {
        node->in_fast_list = true;
        node->next_fast = thread->fast_nodes;
        thread->fast_nodes = node;
    }
}

void gear_review(struct thread *thread, uint64_t elapsed_ticks)
{
    uint64_t spans = POSITION_FINISHED(own(thread->record->position));
    bool still_frequent = are_frequent(spans - thread->reviewed_spans, elapsed_ticks);

    thread->reviewed_spans = spans;
    for (struct node **link = &thread->fast_nodes, *node; (node = *link);) {
        if (node->fast && (!still_frequent || own(node->record->timed) - node->window.runs >= TRUSTED_RUNS))
            gear_shift_down(thread, node);
        node->in_fast_list = node->fast;
        if (node->fast)
            link = &node->next_fast;
        else
            *link = node->next_fast;
    }
}
