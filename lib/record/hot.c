/* The usual case of each span call: no lock, no read-modify-write, no system call, no shared cache line.
 * Anything unusual is a tail call into stack.c, so that these functions need no stack frame. */
#include "record/hot.h"

#include "record/stack.h"
#include "record/steps.h"

#define HOT __attribute__((hot, aligned(64)))

/* One comparison catches a new process, a signal handler that interrupted us, and a thread on a detour. */
ALWAYS_INLINE bool enter(struct thread *thread)
{
    if (unlikely(!thread || peek(thread->gate) != peek(*thread->process_generation)))
        return false;
    poke(thread->gate, GATE_BUSY);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

ALWAYS_INLINE void leave(struct thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    poke(thread->gate, thread->generation);
}

/* Folds the span before the one that is ending. Its values are long since ready, so this work overlaps the counter
 * read. Returns false, having changed nothing, if it needs the slow path. */
ALWAYS_INLINE bool fold_previous(struct thread *thread, struct thread_record *record, uint64_t position)
{
    const struct node *node = thread->unfolded;

    if (unlikely(!node))
        return true;

    struct node_record *figures = node->record;
    uint64_t ticks = peek(step_latest(record, position)->ticks);
    unsigned bucket = bucket_of(ticks);
    _Atomic uint32_t *octave = node->octaves[bucket / OCTAVE_BUCKETS];

    if (unlikely(!octave || peek(octave[bucket % OCTAVE_BUCKETS]) == UINT32_MAX ||
                 (peek(figures->sums.timed) + 1) % GEAR_WINDOW_RUNS == 0))
        return false;
    step_fold(record, position, figures, &octave[bucket % OCTAVE_BUCKETS], ticks);
    return true;
}

/* Ends the top frame at `now`. Returns the new position, or 0 if the slow path must do it. */
ALWAYS_INLINE uint64_t finish_top(struct thread *thread, uint64_t position, uint64_t now)
{
    struct thread_record *record = thread->record;

    if (unlikely(!fold_previous(thread, record, position)))
        return 0;

    struct node *node = thread->stack[POSITION_DEPTH(position)].node;
    const struct open_span *open = &record->stack[POSITION_DEPTH(position)];
    uint64_t ticks = now - peek(open->begin_ticks), child_ticks = peek(open->child_ticks);

    /* A counter that stepped back gives a huge count of ticks, which is past any deadline. */
    if (unlikely(ticks > node->deadline_ticks || ticks < child_ticks ||
                 now - thread->reviewed_ticks > thread->review_interval_ticks)) {
        thread->unfolded = NULL;
        return 0;
    }
    return step_finish(thread, record, position, node, now, ticks, ticks - child_ticks);
}

ALWAYS_INLINE lapse_scope begin(struct lapse_site *site, bool scoped)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread)))
        return stack_begin(NULL, site, scoped);

    uint64_t position = thread->position;
    struct node *node = step_find_child(thread, thread->stack[POSITION_DEPTH(position)].node, site);

    if (unlikely(!node))
        return stack_begin(thread, site, scoped);

    struct thread_record *record = thread->record;
    lapse_scope token = scoped ? step_make_token(thread, position, site->id) : 0;
    struct open_span *open = step_fill_frame(thread, record, position, node, token);

    poke(open->begin_ticks, step_read_counter(node->fast));
    step_move_to(thread, record, position + 1);
    leave(thread);
    return token;
}

static HOT lapse_scope hot_scope_begin(struct lapse_site *site)
{
    return begin(site, true);
}

static HOT void hot_begin(struct lapse_site *site)
{
    begin(site, false);
}

static HOT void hot_push(const char *name)
{
    begin(site_named(name), false);
}

static HOT void hot_end(lapse_scope token)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread))) {
        stack_end(NULL, token);
        return;
    }
    uint64_t position = thread->position;
    const struct frame *top = &thread->stack[POSITION_DEPTH(position)];

    if (unlikely(top->token != token)) {
        stack_end(thread, token);
        return;
    }
    uint64_t now = step_read_counter(top->node->fast);

    if (likely(finish_top(thread, position, now)))
        leave(thread);
    else
        stack_end_at(thread, now);
}

static HOT void hot_next(struct lapse_site *site)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread))) {
        stack_next(NULL, site);
        return;
    }
    uint64_t position = thread->position;
    const struct frame *top = &thread->stack[POSITION_DEPTH(position)];
    struct node *node = likely(top->token != TOKEN_UNTIMED) ? step_find_child(thread, top[-1].node, site) : NULL;

    if (unlikely(!node)) {
        stack_next(thread, site);
        return;
    }
    uint64_t now = step_read_counter(node->fast & top->node->fast);

    position = finish_top(thread, position, now);
    if (unlikely(!position)) {
        stack_next(thread, site);
        return;
    }
    poke(step_fill_frame(thread, thread->record, position, node, top->token)->begin_ticks, now);
    step_move_to(thread, thread->record, position + 1);
    leave(thread);
}

const struct lapse_impl_calls hot_calls = {
    .scope_begin = hot_scope_begin,
    .begin = hot_begin,
    .push = hot_push,
    .next = hot_next,
    .end = hot_end,
};
