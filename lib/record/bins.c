#include "record/bins.h"

#include "record/deadline.h"
#include "record/events.h"
#include "record/node.h"
#include "record/phase.h"
#include "segment/bins.h"

void bins_list_node(struct thread *thread, struct node *node)
{
    node->in_bin = true;
    node->next_in_bin = thread->bin_nodes;
    thread->bin_nodes = node;
    deadline_arrange(thread, node);
    phase_list_node(thread, node);
}

static uint64_t age_ns_at(const struct thread *thread, uint64_t ticks)
{
    uint64_t ns = ns_at_ticks(ticks, thread->reviewed.ticks, thread->reviewed.ns, peek(this_process->rate));

    return subtract_or_zero(ns, this_process->segment.identity.start_ns);
}

static uint64_t ticks_at_edge(const struct thread *thread, uint64_t edge)
{
    uint64_t ns = this_process->segment.identity.start_ns + edge * EDGE_NS, rate = peek(this_process->rate);

    if (ns >= thread->reviewed.ns)
        return thread->reviewed.ticks + ns_to_ticks(ns - thread->reviewed.ns, rate);
    return subtract_or_zero(thread->reviewed.ticks, ns_to_ticks(thread->reviewed.ns - ns, rate));
}

static void open_bin(struct thread *thread, uint64_t age_ns)
{
    thread->bin_edge = edge_after(age_ns / EDGE_NS, bin_width(age_ns));
    store_fence(); /* with the load_fence() in threads_add(): the rows have all the edges before this one */
    poke(thread->record->bin_edge, thread->bin_edge);
}

void bins_set_alarm(struct thread *thread)
{
    if (thread->bin_edge == 0)
        open_bin(thread, age_ns_at(thread, thread->reviewed.ticks));
    thread->edge_ticks = ticks_at_edge(thread, thread->bin_edge);
    thread->alarm_interval_ticks =
        LESSER(thread->review_interval_ticks, subtract_or_zero(thread->edge_ticks, thread->reviewed_ticks));
}

/* What is being closed: the edges from `first` to `last`, on a grid of `width`. */
struct closing {
    uint64_t first, last, width;
};

static struct bin_record *row_of(struct thread *thread, struct node *node)
{
    uint32_t ref;

    if (node->bins)
        return node->bins;
    node->bins = thread->bin_rows < BIN_ROWS_LIMIT ? thread_take_record(thread, sizeof *node->bins, &ref) : NULL;
    if (!node->bins) {
        events_note(thread, NOTE_TOO_MANY_BINS, NULL);
        return NULL;
    }
    thread->bin_rows++;
    record_publish(&node->bins->record, RECORD_BINS);
    /* Pairs with the acquire in the sealer's seal_bins(). */
    atomic_store_explicit(&node->record->bins, ref, memory_order_release);
    return node->bins;
}

/* An open span had `open_ticks` of self time by `until_ticks`, and all that followed the first edge was its own. */
static void close_node(struct thread *thread, struct node *node, struct closing closing, uint64_t open_ticks,
                       uint64_t until_ticks)
{
    struct node_record *figures = node->record;
    uint64_t count = own(figures->timed) + own(figures->untimed);
    uint64_t finished_ticks = node_self_ticks(node), was_last = own(figures->last_edge);
    /* A node that is at work in one bin only needs no row. */
    struct bin_record *row =
        was_last > 0 || closing.first < closing.last || open_ticks > 0 ? row_of(thread, node) : NULL;
    struct edge_totals *last = &figures->last_totals;

    for (uint64_t edge = was_last ? ROUND_UP(was_last, closing.width) : closing.first; row && edge <= closing.last;
         edge += closing.width) {
        struct edge_totals *totals = &row->totals[edge % BIN_SLOTS];
        uint64_t later_ticks =
            open_ticks && edge >= closing.first ? subtract_or_zero(until_ticks, ticks_at_edge(thread, edge)) : 0;

        poke(totals->self_ticks,
             edge < closing.first ? own(last->self_ticks) : finished_ticks + subtract_or_zero(open_ticks, later_ticks));
        poke(totals->count, edge < closing.first ? own(last->count) : count);
    }
    store_fence(); /* both with the load_fence() in seal_bins() */
    poke(last->self_ticks, row ? own(row->totals[closing.last % BIN_SLOTS].self_ticks) : finished_ticks);
    poke(last->count, count);
    poke(figures->first_edge, was_last ? own(figures->first_edge) : closing.first);
    store_fence();
    poke(figures->last_edge, closing.last);
}

static void close_bins(struct thread *thread, struct closing closing, uint64_t now_ticks)
{
    struct node *listed = thread->bin_nodes;
    uint64_t until_ticks = now_ticks, child_ticks = 0;

    for (struct frame *frame = thread->top; frame > thread->stack; frame--) {
        uint64_t begin_ticks = peek(frame->open->begin_ticks);

        child_ticks += peek(frame->open->child_ticks);
        if (frame->token == TOKEN_UNTIMED)
            continue;
        close_node(thread, frame->node, closing, subtract_or_zero(until_ticks, begin_ticks + child_ticks), until_ticks);
        frame->node->stays_in_bin = true;
        until_ticks = begin_ticks;
        child_ticks = 0;
    }
    thread->bin_nodes = NULL;
    if (recorder_settings.budget_ppm > 0)
        thread_forget_guesses(thread);
    for (struct node *node = listed, *next; node; node = next) {
        next = node->next_in_bin;
        node->in_bin = node->stays_in_bin;
        node->stays_in_bin = false;
        if (node->in_bin) {
            node->next_in_bin = thread->bin_nodes;
            thread->bin_nodes = node;
        } else {
            /* Its totals stand from here on, so the later edges can wait until it runs again. */
            close_node(thread, node, (struct closing){closing.first, closing.first, closing.width}, 0, 0);
            node->watch_ticks = 0;
        }
    }
}

void bins_close_if_due(struct thread *thread, uint64_t now_ticks)
{
    if (now_ticks <= thread->edge_ticks)
        return;

    uint64_t age_ns = GREATER(age_ns_at(thread, now_ticks), thread->bin_edge * EDGE_NS), width = bin_width(age_ns);
    struct closing closing = {ROUND_UP(thread->bin_edge, width), age_ns / EDGE_NS / width * width, width};

    if (closing.first <= closing.last)
        close_bins(thread, closing, now_ticks);
    open_bin(thread, age_ns);
    bins_set_alarm(thread);
}
