#include "record/sample.h"

#include "record/gear.h"
#include "record/node.h"
#include "text/hash.h"

/* One sample adds at most this to the estimate, since a far longer run is mostly one that was preempted, and its
 * block was not. What is cut off raises the upper bound instead. */
#define MOST_STOOD_FOR_NS (10 * NS_PER_MS)

_Static_assert(2 * (MOST_STRIDE - 1) <= UINT16_MAX, "the runs between two samples fit a node's countdown");

bool sample_is_allowed(const struct node *node)
{
    return !node->always_timed && !node->kept && !node->path->overflow && node->deadline_ticks == UINT64_MAX;
}

struct sampler *sample_prepare(struct thread *thread, struct node *node)
{
    if (!node->sampler && (node->sampler = pool_take(&thread->pool, sizeof *node->sampler)))
        *node->sampler = (struct sampler){.node = node, .charged_runs = own(node->record->untimed)};
    return node->sampler;
}

static void open_block(struct thread *thread, struct sampler *sampler, uint32_t runs_before)
{
    uint32_t random =
        (uint32_t)(hash_mix(hash_mix(++thread->budget.draws, thread->budget.seed), thread->budget.seed) >> 32);
    uint32_t place = (uint32_t)((uint64_t)random * sampler->next_stride >> 32);

    sampler->stride = sampler->next_stride;
    sampler->tail = sampler->stride - 1 - place;
    sampler->node->countdown = (uint16_t)(runs_before + place);
}

static void raise_largest(struct estimate_sums *sums, uint128 ticks)
{
    poke(sums->largest_ticks, GREATER(own(sums->largest_ticks), (uint64_t)LESSER(ticks, LONGEST_TICKS)));
}

void sample_start(struct thread *thread, struct node *node, uint32_t stride)
{
    struct sampler *sampler = node->sampler;
    struct node_record *figures = node->record;

    sampler->next_stride = stride;
    if (node->sampled)
        return;
    if (own(figures->estimate.samples) == 0)
        sampler->earlier_ticks = node_timed_self_ticks(node) / GREATER(own(figures->timed), 1);
    raise_largest(&figures->estimate, (uint128)stride * GREATER(sampler->earlier_ticks, 1));
    store_fence(); /* with the load_fence() in read_estimate(): runs that are skipped have a bound */
    gear_shift_down(thread, node);
    node->sampled = true;
    node_set_alarm(node);
    open_block(thread, sampler, 0);
}

void sample_stop(struct thread *thread, struct node *node)
{
    if (!node->sampled)
        return;
    node->sampled = false;
    thread_forget_guesses(thread);
    node_set_alarm(node);
    gear_start(thread, node);
}

void sample_forbid(struct thread *thread, struct node *node)
{
    node->always_timed = true;
    sample_stop(thread, node);
}

/* Time that a sample asks for. Beyond the usual amount it gets only what has passed lately, or else one long sample
 * would fill a bin many times over. */
struct claim {
    uint64_t ticks, usual_ticks;
};

static uint64_t grant(struct claim claim, uint64_t recent_ticks, uint64_t all_ticks)
{
    return LESSER(LESSER(claim.ticks, GREATER(claim.usual_ticks, recent_ticks)), all_ticks);
}

/* It leaves what earlier phases have been given. `open_ticks` is the self time of the run that is open. */
static uint64_t take_from_node(struct thread *thread, struct node *parent, uint64_t open_ticks, struct claim claim)
{
    struct node_record *figures = parent->record;
    uint64_t finished = node_self_ticks(parent);
    uint64_t binned = own(figures->last_edge) ? own(figures->last_totals.self_ticks) : 0;
    uint64_t unphased = LESSER(subtract_or_zero(finished, parent->phased.self_ticks), node_timed_self_ticks(parent));
    uint64_t taken = grant(claim, subtract_or_zero(finished + open_ticks, binned), unphased + open_ticks);

    owner_add(thread->top->open->child_ticks, LESSER(taken, open_ticks));
    owner_add(figures->odd_self, -(2 * subtract_or_zero(taken, open_ticks)));
    return taken;
}

static uint64_t outside_spans_since(const struct thread *thread, struct thread_moment then, uint64_t now_ticks)
{
    return subtract_or_zero(subtract_or_zero(now_ticks, then.ticks),
                            thread_ticks_in_spans(thread) - then.ticks_in_spans);
}

/* Runs that were not timed have been counted in their parent's self time, or else in no span. An estimate comes out
 * of that, and so can never claim time that did not pass. Returns how much it got. */
static uint64_t take_from_parent(struct thread *thread, struct claim claim, uint64_t now_ticks)
{
    uint64_t child_ticks = 0;

    for (struct frame *frame = thread->top; frame > thread->stack; frame--) {
        child_ticks += peek(frame->open->child_ticks);
        if (frame->token != TOKEN_UNTIMED)
            return take_from_node(thread, frame->node,
                                  subtract_or_zero(now_ticks, peek(frame->open->begin_ticks) + child_ticks), claim);
    }
    uint64_t taken = grant(claim, outside_spans_since(thread, thread->budget.planned, now_ticks),
                           outside_spans_since(thread, thread->budget.started, now_ticks));

    owner_add(thread->top->open->child_ticks, taken);
    return taken;
}

/* Returns the sample as the estimate uses it. Two samples in a row show the spread within a block, or overstate it. */
static uint64_t add_doubt(struct sampler *sampler, uint64_t ticks, uint64_t most_ticks)
{
    struct estimate_sums *sums = &sampler->node->record->estimate;
    uint64_t others = sampler->stride - 1;
    uint64_t usual = (uint128)ticks * others > most_ticks ? most_ticks / others : ticks;
    uint64_t change = GREATER(usual, sampler->earlier_ticks) - LESSER(usual, sampler->earlier_ticks);

    raise_largest(sums, (uint128)ticks * others);
    owner_add(sums->wanted_ticks, LESSER(ticks - usual, LONGEST_QUICK_TICKS) * others);
    owner_add_wide(&sums->variance, (uint128)change * change * (others * sampler->stride / 2));
    owner_add(sums->samples, 1);
    return usual;
}

void sample_take(struct thread *thread, struct node *node, uint64_t ticks, uint64_t now_ticks)
{
    struct sampler *sampler = node->sampler;
    uint64_t most_ticks = ns_to_ticks(MOST_STOOD_FOR_NS, peek(this_process->rate));
    uint64_t runs = own(node->record->untimed) - sampler->charged_runs;
    uint64_t earlier_runs = LESSER(runs, sampler->earlier_tail), usual = add_doubt(sampler, ticks, most_ticks);
    uint64_t wanted = earlier_runs * sampler->earlier_ticks + (runs - earlier_runs) * usual;
    uint64_t mean = node_self_ticks(node) / GREATER(own(node->record->timed) + sampler->charged_runs, 1);
    uint64_t owed = sampler->owed_ticks + wanted;
    uint64_t taken = take_from_parent(thread, (struct claim){owed, runs * (mean + 1)}, now_ticks);

    owner_add(node->record->estimate.wanted_ticks, wanted);
    store_fence(); /* with the load_fence() in read_estimate(): an estimate has its doubt */
    owner_add(node->record->estimate.ticks, taken);
    sampler->owed_ticks = LESSER(owed - taken, most_ticks);
    sampler->charged_runs += runs;
    sampler->earlier_ticks = usual;
    sampler->earlier_tail = sampler->tail;
    open_block(thread, sampler, sampler->tail);
}

void sample_forget(struct node *node)
{
    struct sampler *sampler = node->sampler;

    if (!sampler)
        return;
    sampler->charged_runs = own(node->record->untimed);
    sampler->owed_ticks = 0;
    if (node->sampled)
        raise_largest(&node->record->estimate, (uint128)sampler->stride * GREATER(sampler->earlier_ticks, 1));
}
