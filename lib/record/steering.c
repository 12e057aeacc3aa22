#include "record/steering.h"

#include "record/deadline.h"
#include "record/flight.h"
#include "record/node.h"
#include "record/phase.h"
#include "record/steps.h"
#include "segment/control.h"

void steering_start(struct thread *thread)
{
    thread->pass = peek(this_process->pass);
    thread->epoch = peek(process_control()->epoch) - 1;
    thread->paused = false;
    flight_start(thread);
}

static void account(struct thread *thread, uint64_t now_ticks, uint64_t paused_ns)
{
    uint64_t ticks = ns_to_ticks(subtract_or_zero(paused_ns, thread->paused_ns), peek(this_process->rate));
    uint64_t child_ticks = 0;

    thread->paused_ns = paused_ns;
    poke(thread->record->paused_ns, paused_ns);
    for (struct frame *frame = thread->top; frame > thread->stack; frame--) {
        child_ticks += peek(frame->open->child_ticks);
        if (frame->token != TOKEN_UNTIMED) {
            uint64_t self_ticks = subtract_or_zero(now_ticks, peek(frame->open->begin_ticks) + child_ticks);

            owner_add(frame->open->child_ticks, LESSER(ticks, self_ticks));
            return;
        }
    }
}

void steering_account_pause(struct thread *thread, uint64_t now_ticks)
{
    account(thread, now_ticks, control_read(process_control(), clock_now_ns()).paused_ns);
}

/* The hot path may have begun spans before it learnt of a change from outside. */
static void disown_late_spans(struct thread *thread, uint64_t since_ticks)
{
    for (uint32_t depth = 1; depth <= thread_depth(thread); depth++) {
        struct frame *frame = &thread->stack[depth];

        if (frame->token != TOKEN_UNTIMED && (thread->paused || frame->node->off) &&
            peek(frame->open->begin_ticks) > since_ticks) {
            thread->extra[depth].untimed_token = frame->token;
            thread->extra[depth].counted = false;
            frame->token = TOKEN_UNTIMED;
            poke(frame->open->begin_ticks, 0);
        }
    }
}

static void apply_control(struct thread *thread)
{
    const struct control *control = process_control();
    uint64_t now_ticks = step_read_clock(thread, false), now_ns = clock_now_ns(),
             rule_epoch = peek(control->rule_epoch);
    struct control_state state = control_read(control, now_ns);
    uint64_t since_change = ns_to_ticks(subtract_or_zero(now_ns, state.changed_ns), peek(this_process->rate));

    thread->paused = state.paused;
    if (thread->rule_epoch != rule_epoch) {
        thread->rule_epoch = rule_epoch;
        nodes_apply_rules(thread);
    }
    disown_late_spans(thread, subtract_or_zero(now_ticks, since_change));
    account(thread, now_ticks, state.paused_ns);
    deadlines_forget_starts(thread);
    if (state.reset_ns > thread->reset_ns) {
        nodes_clear(thread);
        store_fence(); /* with the load_fence() in threads_add(): a thread that is up to date has cleared its nodes */
        poke(thread->record->reset_ns, state.reset_ns);
        thread->reset_ns = state.reset_ns;
    }
}

void steering_catch_up(struct thread *thread)
{
    if (thread->calibrating)
        return;

    /* Pairs with announce() in lib/segment/control.c. */
    uint64_t epoch = atomic_load(&process_control()->epoch);

    process_notice_epoch(epoch);
    /* Pairs with process_summon(). */
    thread->pass = atomic_load(&this_process->pass);
    flight_catch_up(thread);
    phase_catch_up(thread);
    if (thread->epoch != epoch) {
        thread->epoch = epoch;
        apply_control(thread);
    }
}

/* Other threads find the hot path shut from here on. */
static void spread_change(void)
{
    process_notice_epoch(atomic_load(&process_control()->epoch));
}

void steering_pause(bool paused)
{
    KEEP_ERRNO;

    if (process_open()) {
        control_pause(process_control(), paused);
        spread_change();
    }
}

void steering_reset(void)
{
    KEEP_ERRNO;

    if (process_open()) {
        control_reset(process_control());
        spread_change();
    }
}

int steering_switch(const char *pattern, bool on)
{
    KEEP_ERRNO;
    int error = process_open() ? control_switch(process_control(), pattern, on) : -ENOMEM;

    if (!error)
        spread_change();
    return error;
}
