#include "record/thread.h"

#include <pthread.h>
#include <string.h>

#include "record/budget.h"
#include "record/calibrate.h"
#include "record/node.h"
#include "record/review.h"
#include "record/stack.h"
#include "record/steering.h"
#include "text/hash.h"
#include "text/utf8.h"

static const _Atomic uint64_t no_pass;
struct thread no_thread = {.gate = GATE_DETOUR, .process_pass = &no_pass};

/* Stands in while a thread gets its state, so that a signal handler finds it busy. */
static struct thread attaching = {.gate = GATE_BUSY, .process_pass = &no_pass};

_Thread_local struct thread *current_thread = &no_thread;

/* A thread that could get no state does not try again, even in a forked child: spans may have opened meanwhile, and
 * those inside them would get paths that the program lacks. */
static _Thread_local bool refused __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;
static bool exit_key_made;

static bool is_attached(const struct thread *thread)
{
    return thread->generation != 0 && thread->generation == peek(this_process->generation);
}

static void release(struct thread *thread)
{
    struct thread_record *record = thread->record;

    stack_end_all(thread);
    node_fold_latest(thread);
    thread_refresh_system_name(record);
    poke(record->end_ns, clock_now_ns());
    store_fence(); /* with the load_fence() in the sealer: an ended thread has its end time */
    current_thread = &no_thread;
    atomic_signal_fence(memory_order_seq_cst);

    /* A record that ended threads share stays theirs. Relaxed: a count that orders nothing. */
    if (peek(record->earlier_threads) == 0 &&
        atomic_fetch_add_explicit(&this_process->ended_rows, 1, memory_order_relaxed) < ENDED_THREAD_ROWS) {
        poke(record->state, THREAD_ENDED);
        pool_release(&thread->pool);
        return;
    }
    poke(record->state, THREAD_RETIRED);
    /* Pairs with the exchange in take_idle(). */
    atomic_store_explicit(&this_process->threads[thread->number].idle, thread, memory_order_release);
}

static void on_thread_exit(void *unused)
{
    KEEP_ERRNO;
    struct thread *thread = current_thread;

    (void)unused;
    if (!is_attached(thread) || !thread_enter())
        return;
    if (thread->exiting) {
        release(thread);
        atomic_fetch_sub(&this_process->live_threads, 1); /* with the load in helper_tend() */
        recorder_settings.tend_helper();
        return;
    }
    /* Wait one round, for the spans in other keys' destructors. */
    thread->exiting = true;
    pthread_setspecific(exit_key, thread);
    thread_leave(thread);
}

static void make_exit_key(void)
{
    exit_key_made = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

static struct thread *take_idle(void)
{
    uint32_t count = LESSER(peek(this_process->thread_count), THREAD_LIMIT - 1);

    for (uint32_t number = count; number > 0; number--) {
        if (!peek(this_process->threads[number].idle))
            continue;

        struct thread *thread =
            atomic_exchange_explicit(&this_process->threads[number].idle, NULL, memory_order_acquire);

        if (thread)
            return thread;
    }
    return NULL;
}

static struct thread *make_thread(void)
{
    struct pool pool = {NULL};
    struct thread *thread = peek(this_process->thread_count) < THREAD_LIMIT ? pool_take(&pool, sizeof *thread) : NULL;

    if (!thread)
        return NULL;
    poke(thread->pool.newest, peek(pool.newest));
    /* Relaxed: it only hands out distinct numbers. */
    thread->number = 1 + atomic_fetch_add_explicit(&this_process->thread_count, 1, memory_order_relaxed);
    if (thread->number < THREAD_LIMIT && index_init(&thread->index, &thread->pool))
        thread->record = thread_take_record(thread, sizeof *thread->record, NULL);
    if (!thread->record) {
        pool_release(&thread->pool);
        return NULL;
    }
    poke(thread->gate, GATE_BUSY);
    thread->process_pass = &this_process->pass;
    thread->generation = peek(this_process->generation);
    thread->on_system_clock = this_process->segment.identity.clock_source == CLOCK_SOURCE_SYSTEM;
    thread->async_owner.link.salt = salt_of(UINT32_MAX);
    thread->top = thread->stack;
    *thread->top = (struct frame){.node = &thread->root, .token = TOKEN_UNTIMED};
    thread->counted_token = TOKEN_UNTIMED;
    thread->root.successor = &thread->root;
    thread_forget_guesses(thread);
    for (size_t depth = 0; depth < STACK_FRAMES; depth++)
        thread->stack[depth].open = &thread->record->stack[depth];
    thread->record->number = thread->number;
    record_publish(&thread->record->record, RECORD_THREAD);
    /* Pairs with the acquire in threads_refresh_system_names(). */
    atomic_store_explicit(&this_process->threads[thread->number].record, thread->record, memory_order_release);
    return thread;
}

static void store_name(struct thread_record *record, const char *name)
{
    char padded[sizeof record->given_name] = {0};

    utf8_copy(padded, sizeof padded, name);
    words_store(record->given_name, COUNT_OF(record->given_name), padded);
}

static struct thread *claim_thread(void)
{
    struct thread *thread = take_idle();
    bool reused = thread != NULL;
    bool own_row = !reused || nodes_set_baselines(thread);

    thread = reused ? thread : make_thread();
    if (!thread)
        return NULL;

    struct thread_record *record = thread->record;

    thread->exiting = false;
    thread->strayed_count = 0;
    poke(record->thread_id, thread_system_id());
    poke(record->start_ns, clock_now_ns());
    poke(record->end_ns, 0);
    owner_add(record->earlier_threads, reused);
    thread->token_salt = hash_mix(peek(record->start_ns), peek(record->thread_id)) << SITE_ID_BITS;
    store_name(record, "");
    thread_refresh_system_name(record);
    review_start(thread);
    steering_start(thread);
    store_fence(); /* with the load_fence() in the sealer: a live thread has all its baselines */
    if (own_row)
        poke(record->state, THREAD_LIVE);
    return thread;
}

/* `inherited` is what this thread had in the parent process, or no_thread. */
static NEVER_INLINE struct thread *attach(struct thread *inherited)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int cancel_state;

    current_thread = &attaching;
    atomic_signal_fence(memory_order_seq_cst);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    bool is_open = process_open();
    struct thread *thread = is_open && !refused ? claim_thread() : NULL;

    refused |= is_open && !thread;
    if (thread) {
        pthread_once(&once, make_exit_key);
        if (exit_key_made)
            pthread_setspecific(exit_key, thread);
    }
    atomic_signal_fence(memory_order_seq_cst);
    current_thread = thread ? thread : inherited;
    if (thread) {
        calibrate_once(thread);
        budget_start(thread);
        if (inherited != &no_thread)
            stack_inherit(thread, inherited);
        steering_catch_up(thread);
        atomic_fetch_add(&this_process->live_threads, 1); /* with the load in helper_tend() */
        recorder_settings.tend_helper();
    }
    pthread_setcancelstate(cancel_state, NULL);
    return thread;
}

struct thread *thread_enter(void)
{
    struct thread *thread = current_thread;

    if (peek(thread->gate) == GATE_BUSY)
        return NULL;
    if (!is_attached(thread))
        return attach(thread);
    poke(thread->gate, GATE_BUSY);
    atomic_signal_fence(memory_order_seq_cst);
    if (thread->counted_token != TOKEN_UNTIMED)
        stack_frame_counted(thread);
    steering_check(thread);
    return thread;
}

struct thread *thread_enter_or_drop(void)
{
    struct thread *thread = thread_enter();

    if (!thread)
        process_count_dropped(1);
    return thread;
}

void thread_leave(struct thread *thread)
{
    bool detour = thread->excess_depth > 0 || thread->on_system_clock || thread->paused;
    uint64_t open_gate = thread->counted_token != TOKEN_UNTIMED ? GATE_COUNTING : thread->pass;

    atomic_signal_fence(memory_order_seq_cst);
    poke(thread->gate, detour ? GATE_DETOUR : open_gate);
}

uint64_t thread_tag(const struct thread *thread, uint32_t outermost)
{
    for (uint32_t depth = thread_depth(thread); depth >= GREATER(outermost, 1); depth--) {
        uint64_t begin_ticks = peek(thread->stack[depth].open->begin_ticks);

        if (begin_ticks != 0 && thread->extra[depth].tagged_begin_ticks == begin_ticks)
            return thread->extra[depth].tag;
    }
    return NO_TAG;
}

void thread_set_name(const char *name)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter();

    if (thread) {
        store_name(thread->record, name ? name : "");
        thread_leave(thread);
    }
}

void thread_refresh_system_name(struct thread_record *record)
{
    char name[SYSTEM_THREAD_NAME_BYTES];

    thread_system_name(peek(record->thread_id), name);
    if (name[0])
        words_store(record->system_name, COUNT_OF(record->system_name), name);
}

void threads_refresh_system_names(void)
{
    uint32_t count = LESSER(peek(this_process->thread_count), THREAD_LIMIT - 1);

    for (uint32_t number = 1; number <= count; number++) {
        struct thread_record *record =
            atomic_load_explicit(&this_process->threads[number].record, memory_order_acquire);

        if (record && peek(record->state) == THREAD_LIVE)
            thread_refresh_system_name(record);
    }
}
