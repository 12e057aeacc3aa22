#include "record/gear.h"

#include "record/steps.h"

/* Fast gear is for a node that runs this often and has this little time of its own. A longer span is hardly
 * disturbed by two fences, and without them its cache misses could be charged to a neighbour. */
#define FAST_PERIOD_NS 1000
#define FAST_SELF_NS 100

static void shift(struct node *node, bool fast)
{
    struct node_record *record = node->record;
    uint64_t timed = own(record->timed);

    node->fast = fast;
    owner_add(record->fast_runs, fast ? -timed : timed);
    poke(record->in_fast_gear, fast);
}

void gear_start(struct node *node)
{
    if (recorder_settings.clock_mode == CLOCK_MODE_FAST &&
        this_process->segment.identity.clock_source != CLOCK_SOURCE_SYSTEM)
        shift(node, true);
}

void gear_consider(struct thread *thread, struct node *node, uint64_t now_ticks)
{
    if (node->fast || thread->on_system_clock || recorder_settings.clock_mode != CLOCK_MODE_AUTO ||
        node->path->site == &site_calibration)
        return;

    uint64_t rate = peek(this_process->rate), self_ticks = (own(node->record->odd_self) - own(node->record->timed)) / 2;
    uint64_t period_ns = ticks_to_ns(now_ticks - node->window_start_ticks, rate) / GEAR_WINDOW_RUNS;
    uint64_t self_ns = ticks_to_ns(self_ticks - node->window_self_ticks, rate) / GEAR_WINDOW_RUNS;
    bool whole_window = node->window_start_ticks != 0;

    node->window_start_ticks = now_ticks;
    node->window_self_ticks = self_ticks;
    if (whole_window && period_ns <= FAST_PERIOD_NS && self_ns <= FAST_SELF_NS) {
        shift(node, true);
        node->next_fast = thread->fast_nodes;
        thread->fast_nodes = node;
    }
}

void gear_shift_all_down(struct thread *thread)
{
    for (struct node *node = thread->fast_nodes; node; node = node->next_fast) {
        shift(node, false);
        node->window_start_ticks = 0;
    }
    thread->fast_nodes = NULL;
}
