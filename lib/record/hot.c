/* The usual case of each span call: no lock, no read-modify-write, no system call, no shared cache line.
 * Anything unusual is a tail call into stack.c, so that these functions need no stack frame. */
#include "record/hot.h"

#include "record/keep.h"
#include "record/stack.h"
#include "record/steps.h"

#define HOT __attribute__((hot, aligned(64)))

/* One comparison catches a new process, a signal handler that interrupted us, and a thread on a detour. */
ALWAYS_INLINE bool enter(struct thread *thread)
{
    if (unlikely(own(thread->gate) != peek(*thread->process_pass)))
        return false;
    poke(thread->gate, GATE_BUSY);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

ALWAYS_INLINE void leave(struct thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    poke(thread->gate, thread->pass);
}

/* Folds the span before the one that is ending. Its values are long since ready, so this work overlaps the counter
 * read. Returns false, having changed nothing, if it needs the slow path. */
ALWAYS_INLINE bool fold_previous(struct thread *thread)
{
    const struct node *node = thread->unfolded;

    if (unlikely(!node))
        return true;

    uint64_t ticks = thread->unfolded_ticks;
    struct tick_bucket bucket = quick_tick_bucket_of(ticks);
    _Atomic uint32_t *octave = node->octaves[bucket.octave];
    struct node_record *figures = node->record;

    if (unlikely(!octave))
        return false;
    step_fold(thread, figures, &octave[bucket.slot], ticks);
    return true;
}

/* Ends the top frame at `now`. Returns false if the slow path must do it. */
ALWAYS_INLINE bool finish_top(struct thread *thread, uint64_t now)
{
    if (unlikely(!fold_previous(thread)))
        return false;
    atomic_signal_fence(memory_order_seq_cst); /* reloading is cheaper than saving registers */

    struct frame *top = thread->top;
    uint64_t ticks = now - own(top->open->begin_ticks), self_ticks;

    /* A counter that stepped back gives a huge count of ticks, which sounds the alarm too. */
    if (unlikely(ticks > top->node->alarm_ticks || now - thread->reviewed_ticks > thread->alarm_interval_ticks ||
                 __builtin_sub_overflow(ticks, own(top->open->child_ticks), &self_ticks))) {
        thread->unfolded = NULL;
        return false;
    }
    step_finish(thread, top, now, ticks, self_ticks);
    return true;
}

static HOT NEVER_INLINE void keep_and_leave(struct thread *thread, uint64_t now)
{
    if (likely(keep_quickly(thread, thread->unfolded, now, thread->unfolded_ticks)))
        leave(thread);
    else
        keep_latest_and_leave(thread, now);
}

ALWAYS_INLINE void leave_after_finish(struct thread *thread, uint64_t now)
{
    if (unlikely(thread->unfolded->kept))
        keep_and_leave(thread, now);
    else
        leave(thread);
}

ALWAYS_INLINE lapse_scope begin_counted(struct thread *thread, struct node *node, struct lapse_site *site, bool scoped)
{
    if (unlikely(node->watch_ticks == 0))
        return stack_begin(site, scoped, thread);

    lapse_scope token = scoped ? step_make_token(thread, site->id) : 0;

    step_open_counted(thread, thread->top + 1, node, token);
    leave(thread);
    return token;
}

ALWAYS_INLINE void end_untimed(struct thread *thread, lapse_scope token)
{
    struct frame *top = thread->top;

    if (unlikely(top->token != TOKEN_UNTIMED || top->counted_token != token)) {
        stack_end(token, thread);
        return;
    }
    step_finish_counted(thread, top);
    leave(thread);
}

ALWAYS_INLINE lapse_scope begin(struct lapse_site *site, bool scoped)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread)))
        return stack_begin(site, scoped, NULL);

    struct frame *top = thread->top;
    struct node *node = step_find_child(thread, top->node, site);

    if (unlikely(!node))
        return stack_begin(site, scoped, thread);

    if (unlikely(!node->fast)) {
        if (unlikely(node->countdown == 0))
            return stack_begin(site, scoped, thread);
        if (node->sampled)
            return begin_counted(thread, node, site, scoped);
        node->countdown--;
        counter_fence();
    }
    /* What follows does not wait for the reading, so it overlaps it and adds nothing to the span. */
    uint64_t now = counter_read();

    if (unlikely(now >= node->watch_ticks))
        return stack_begin(site, scoped, thread);

    lapse_scope token = scoped ? step_make_token(thread, site->id) : 0;

    step_open(thread, top + 1, node, token, now);
    __builtin_prefetch(&node->record->timed, 1);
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
        stack_end(token, NULL);
        return;
    }
    if (unlikely(thread->top->token != token)) {
        end_untimed(thread, token);
        return;
    }
    uint64_t now = step_read_counter(thread->top->node->fast);

    if (likely(finish_top(thread, now)))
        leave_after_finish(thread, now);
    else
        stack_end_at(now, thread);
}

/* LAPSE_NEXT where the span that ends or the one that begins is in sampled gear. */
static HOT NEVER_INLINE void next_with_sampling(struct thread *thread, struct lapse_site *site)
{
    struct frame *top = thread->top;
    bool counted = step_is_counted(top);
    struct node *node = counted || top->token != TOKEN_UNTIMED ? step_find_child(thread, top[-1].node, site) : NULL;
    lapse_scope token = counted ? top->counted_token : top->token;

    if (!node || (!node->fast && node->countdown == 0) || node->watch_ticks != UINT64_MAX ||
        (!counted && (top->node->kept || !finish_top(thread, step_read_counter(top->node->fast))))) {
        stack_next(site, thread);
        return;
    }
    if (counted)
        step_finish_counted(thread, top);
    if (node->sampled) {
        step_open_counted(thread, top, node, token);
    } else {
        node->countdown--;
        step_open(thread, top, node, token, step_read_counter(node->fast));
    }
    leave(thread);
}

static HOT void hot_next(struct lapse_site *site)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread))) {
        stack_next(site, NULL);
        return;
    }
    struct frame *top = thread->top;

    if (unlikely(top->token == TOKEN_UNTIMED)) {
        next_with_sampling(thread, site);
        return;
    }
    struct node *node = step_find_child(thread, top[-1].node, site);

    if (unlikely(!node)) {
        stack_next(site, thread);
        return;
    }
    if (unlikely(!(node->fast & top->node->fast))) {
        if (unlikely(node->sampled || (!node->fast && node->countdown == 0))) {
            next_with_sampling(thread, site);
            return;
        }
        node->countdown--;
        counter_fence();
    }
    uint64_t now = counter_read();

    if (unlikely(now >= node->watch_ticks || !finish_top(thread, now))) {
        stack_next(site, thread);
        return;
    }
    step_open(thread, top, node, top->token, now);
    leave_after_finish(thread, now);
}

static HOT void hot_work(uint64_t amount)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread))) {
        stack_add_work(amount);
        return;
    }
    bool timed = thread->top->token != TOKEN_UNTIMED || step_is_counted(thread->top);

    if (likely(timed))
        owner_add_wide(&thread->top->node->record->work, amount);
    leave(thread);
    if (unlikely(!timed))
        stack_add_work(amount);
}

const struct lapse_impl_calls hot_calls = {
    .scope_begin = hot_scope_begin,
    .begin = hot_begin,
    .push = hot_push,
    .next = hot_next,
    .end = hot_end,
    .work = hot_work,
};
