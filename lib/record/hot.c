/* The usual case of each span call: no lock, no read-modify-write, no system call, no shared cache line.
 * Anything unusual is a tail call into stack.c, so that these functions need no stack frame. */
#include "record/hot.h"

#include "record/keep.h"
#include "record/stack.h"
#include "record/steps.h"

#define HOT __attribute__((hot, aligned(64)))

/* The cache line with this octave's address also has those of the other spans that are short enough to feel a miss. */
#define SHORT_SPAN_OCTAVE 8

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

/* Measures `top`, the top frame, up to `now`. Returns false if the slow path must end it. */
ALWAYS_INLINE bool measure_top(struct thread *thread, const struct frame *top, uint64_t now, uint64_t *ticks,
                               uint64_t *self_ticks)
{
    *ticks = now - own(top->open->begin_ticks);
    /* A counter that stepped back gives a huge count of ticks, which sounds the alarm too. */
    if (unlikely(*ticks > top->node->alarm_ticks || now - thread->reviewed_ticks > thread->alarm_interval_ticks ||
                 __builtin_sub_overflow(*ticks, own(top->open->child_ticks), self_ticks))) {
        thread->unfolded = NULL;
        return false;
    }
    return true;
}

/* Ends the top frame at `now`. Returns false if the slow path must do it. */
ALWAYS_INLINE bool finish_top(struct thread *thread, uint64_t now)
{
    uint64_t ticks, self_ticks;

    if (unlikely(!fold_previous(thread)))
        return false;
    atomic_signal_fence(memory_order_seq_cst); /* reloading is cheaper than saving registers */

    struct frame *top = thread->top;

    if (unlikely(!measure_top(thread, top, now, &ticks, &self_ticks)))
        return false;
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

/* Has the bucket of the latest span on its way while the program runs, so that the next end need not wait for it. */
static HOT NEVER_INLINE void prefetch_and_leave(struct thread *thread, uint64_t now)
{
    const struct node *node = thread->unfolded;
    struct tick_bucket bucket = quick_tick_bucket_of(thread->unfolded_ticks);
    _Atomic uint32_t *octave = node->octaves[bucket.octave];

    if (likely(octave))
        __builtin_prefetch(&octave[bucket.slot], 1);
    if (unlikely(node->kept))
        keep_and_leave(thread, now);
    else
        leave(thread);
}

ALWAYS_INLINE void leave_after_finish(struct thread *thread, uint64_t now)
{
    const struct node *node = thread->unfolded;

    if (likely(!node->kept && !node->scattered))
        leave(thread);
    else if (node->scattered)
        prefetch_and_leave(thread, now);
    else
        keep_and_leave(thread, now);
}

/* Opens a run that sampling skips, and leaves the thread. */
ALWAYS_INLINE void count_and_leave(struct thread *thread, struct node *node, lapse_scope token)
{
    step_count(thread, node, token);
    atomic_signal_fence(memory_order_seq_cst);
    poke(thread->gate, GATE_COUNTING);
}

/* enter() within such a run. A signal handler may yet have given it a frame, so the caller checks its token. */
ALWAYS_INLINE bool enter_counted(struct thread *thread)
{
    if (own(thread->gate) != GATE_COUNTING)
        return false;
    poke(thread->gate, GATE_BUSY);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

/* For a call that the slow path must take after all. */
ALWAYS_INLINE void back_out(struct thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    poke(thread->gate, GATE_DETOUR);
}

/* After enter_counted(): whether the run still has no frame, and the thread no news, such as of a fork. */
ALWAYS_INLINE bool is_still_counting(const struct thread *thread)
{
    return thread->counted_token != TOKEN_UNTIMED && thread->pass == peek(*thread->process_pass);
}

/* Whether a span can begin with no help from the slow path, whatever the time. */
ALWAYS_INLINE bool is_ready(const struct node *node)
{
    return node && (node->fast || node->countdown > 0) && node->watch_ticks == UINT64_MAX;
}

/* The sampled node for `site` above the top frame, if that is the one that ran last and it can skip this run.
 * A skipped run costs little more than the chain of loads that finds its node, and this is the shorter chain. */
ALWAYS_INLINE struct node *guess_skipping(const struct thread *thread, const struct lapse_site *site)
{
    struct node *node = thread->guesses[site->id % GUESSES];
    bool right = likely(node->link.key == site) && likely(node->link.owner == thread->top->node);

    return right && likely(node->countdown) ? node : NULL;
}

ALWAYS_INLINE lapse_scope begin_counted(struct thread *thread, struct node *node, struct lapse_site *site, bool scoped)
{
    lapse_scope token = scoped ? thread->token_salt + site->id : 0;

    count_and_leave(thread, node, token);
    return token;
}

ALWAYS_INLINE lapse_scope begin(struct lapse_site *site, bool scoped, bool budgeted)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread)))
        return stack_begin(site, scoped, NULL);

    struct node *guess = budgeted ? guess_skipping(thread, site) : NULL;

    if (budgeted && likely(guess))
        return begin_counted(thread, guess, site, scoped);

    struct frame *top = thread->top;
    struct node *node = step_find_child(thread, top->node, site);

    if (unlikely(!node))
        return stack_begin(site, scoped, thread);

    if (unlikely(!node->fast)) {
        if (unlikely(node->countdown == 0))
            return stack_begin(site, scoped, thread);
        if (budgeted && node->sampled) {
            if (unlikely(node->watch_ticks == 0))
                return stack_begin(site, scoped, thread);
            thread->guesses[site->id % GUESSES] = node;
            return begin_counted(thread, node, site, scoped);
        }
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
    __builtin_prefetch(&node->octaves[SHORT_SPAN_OCTAVE]);
    leave(thread);
    return token;
}

static HOT lapse_scope hot_scope_begin(struct lapse_site *site)
{
    return begin(site, true, false);
}

static HOT void hot_begin(struct lapse_site *site)
{
    begin(site, false, false);
}

static HOT void hot_push(const char *name)
{
    begin(site_named(name), false, false);
}

static HOT lapse_scope budgeted_scope_begin(struct lapse_site *site)
{
    return begin(site, true, true);
}

static HOT void budgeted_begin(struct lapse_site *site)
{
    begin(site, false, true);
}

static HOT void budgeted_push(const char *name)
{
    budgeted_begin(site_named(name));
}

ALWAYS_INLINE void end_behind_gate(struct thread *thread, lapse_scope token)
{
    if (likely(enter_counted(thread))) {
        if (likely(thread->counted_token == token)) {
            thread->counted_token = TOKEN_UNTIMED;
            leave(thread);
            return;
        }
        back_out(thread);
    }
    stack_end(token, NULL);
}

static HOT void hot_end(lapse_scope token)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread))) {
        end_behind_gate(thread, token);
        return;
    }
    if (unlikely(thread->top->token != token)) {
        stack_end(token, thread);
        return;
    }
    uint64_t now = step_read_counter(thread->top->node->fast);

    if (likely(finish_top(thread, now)))
        leave_after_finish(thread, now);
    else
        stack_end_at(now, thread);
}

static HOT NEVER_INLINE void next_behind_gate(struct thread *thread, struct lapse_site *site)
{
    if (!enter_counted(thread)) {
        stack_next(site, NULL);
        return;
    }
    lapse_scope token = thread->counted_token;
    struct node *node = guess_skipping(thread, site);

    if (likely(node) && likely(is_still_counting(thread))) {
        count_and_leave(thread, node, token);
        return;
    }
    node = is_still_counting(thread) ? step_find_child(thread, thread->top->node, site) : NULL;
    if (unlikely(!is_ready(node))) {
        back_out(thread);
        stack_next(site, NULL);
    } else if (node->sampled) {
        thread->guesses[site->id % GUESSES] = node;
        count_and_leave(thread, node, token);
    } else {
        thread->counted_token = TOKEN_UNTIMED;
        node->countdown--;
        step_open(thread, thread->top + 1, node, token, step_read_counter(node->fast));
        leave(thread);
    }
}

/* From a span that is timed to one that is sampled, or at the end of its window. */
static HOT NEVER_INLINE void next_into_countdown(struct thread *thread, struct node *node, struct lapse_site *site)
{
    const struct frame *top = thread->top;
    lapse_scope token = top->token;

    if (is_ready(node) && !top->node->kept && finish_top(thread, step_read_counter(top->node->fast)))
        count_and_leave(thread, node, token);
    else
        stack_next(site, thread);
}

static HOT NEVER_INLINE void next_by_index(struct thread *thread, struct lapse_site *site)
{
    struct frame *top = thread->top;
    struct node *node = likely(top->token != TOKEN_UNTIMED) ? step_find_child(thread, top[-1].node, site) : NULL;

    if (unlikely(!node)) {
        stack_next(site, thread);
        return;
    }
    if (node->fast && top->node->fast) {
        top->node->successor = top->node->kept ? &thread->root : node;
    } else if (unlikely(node->sampled || (!node->fast && node->countdown == 0))) {
        next_into_countdown(thread, node, site);
        return;
    } else {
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

/* It finds the site again, so that hot_next() need not keep it in a register. */
static NEVER_INLINE void next_slowly(struct thread *thread)
{
    stack_next((struct lapse_site *)thread->top->node->successor->link.key, thread);
}

static HOT void hot_next(struct lapse_site *site)
{
    struct thread *thread = current_thread;
    uint64_t ticks, self_ticks;

    if (unlikely(!enter(thread))) {
        next_behind_gate(thread, site);
        return;
    }
    const struct node *node = thread->top->node->successor;

    if (unlikely(node->link.key != site) || unlikely(!node->fast) || unlikely(thread->top->token == TOKEN_UNTIMED)) {
        next_by_index(thread, site);
        return;
    }
    uint64_t now = counter_read();

    if (unlikely(now >= node->watch_ticks || !fold_previous(thread))) {
        next_slowly(thread);
        return;
    }
    atomic_signal_fence(memory_order_seq_cst); /* as in finish_top() */
    if (unlikely(!measure_top(thread, thread->top, now, &ticks, &self_ticks))) {
        next_slowly(thread);
        return;
    }
    step_replace(thread, thread->top, now, ticks, self_ticks);
    leave(thread);
}

static void work_behind_gate(struct thread *thread, uint64_t amount)
{
    if (!enter_counted(thread)) {
        stack_add_work(amount);
    } else if (unlikely(!is_still_counting(thread))) {
        back_out(thread);
        stack_add_work(amount);
    } else {
        owner_add_wide(&thread->counted->record->work, amount);
        atomic_signal_fence(memory_order_seq_cst);
        poke(thread->gate, GATE_COUNTING);
    }
}

static HOT void hot_work(uint64_t amount)
{
    struct thread *thread = current_thread;

    if (unlikely(!enter(thread))) {
        work_behind_gate(thread, amount);
        return;
    }
    bool timed = thread->top->token != TOKEN_UNTIMED;

    if (likely(timed))
        owner_add_wide(&thread->top->node->record->work, amount);
    leave(thread);
    if (unlikely(!timed))
        stack_add_work(amount);
}

const struct lapse_impl_calls *hot_calls(void)
{
    static const struct lapse_impl_calls plain = {hot_scope_begin, hot_begin, hot_push, hot_next, hot_end, hot_work};
    static const struct lapse_impl_calls budgeted = {
        budgeted_scope_begin, budgeted_begin, budgeted_push, hot_next, hot_end, hot_work};

    return recorder_settings.budget_ppm > 0 ? &budgeted : &plain;
}
