#include "record/stack.h"

#include "record/async.h"
#include "record/bins.h"
#include "record/deadline.h"
#include "record/events.h"
#include "record/flight.h"
#include "record/gear.h"
#include "record/keep.h"
#include "record/node.h"
#include "record/review.h"
#include "record/sample.h"
#include "record/steering.h"
#include "record/steps.h"

static bool is_timed(const struct thread *thread, uint32_t depth)
{
    return thread->stack[depth].token != TOKEN_UNTIMED;
}

static lapse_scope token_at(const struct thread *thread, uint32_t depth)
{
    return is_timed(thread, depth) ? thread->stack[depth].token : thread->extra[depth].untimed_token;
}

static bool top_is_overflow(const struct thread *thread)
{
    const struct node *node = thread_top_node(thread);

    return node->path && node->path->overflow && !(node->flags & NODE_CONTEXT);
}

static void push(struct thread *thread, struct node *node, lapse_scope token, uint64_t now_ticks)
{
    step_open(thread, thread->top + 1, node, token, now_ticks);
}

static void push_untimed(struct thread *thread, struct node *node, lapse_scope token, bool counted)
{
    thread->extra[thread_depth(thread) + 1].untimed_token = token;
    thread->extra[thread_depth(thread) + 1].counted = counted;
    push(thread, node, TOKEN_UNTIMED, 0);
}

void stack_frame_counted(struct thread *thread)
{
    push_untimed(thread, thread->counted, thread->counted_token, true);
    thread->counted_token = TOKEN_UNTIMED;
}

/* A span that is not recorded still gets a frame, so that those inside it have their true paths.
 * `now_ticks` is 0 if the clock has not been read. */
static void open_span(struct thread *thread, struct node *node, lapse_scope token, uint64_t now_ticks)
{
    if (thread->paused || node->off) {
        push_untimed(thread, node, token, false);
        return;
    }
    if (!node->in_bin)
        bins_list_node(thread, node);
    if (node->sampled && !sample_is_due(node)) {
        step_count(thread, node, token);
        return;
    }
    if (!node->sampled && !node->fast && node->countdown-- == 0)
        gear_consider(thread, node);
    /* A sample stands for runs that had no slow path before them. */
    now_ticks = now_ticks && !node->sampled ? now_ticks : step_read_clock(thread, node->fast);
    push(thread, node, token,
         now_ticks >= node->watch_ticks ? deadline_watch_start(thread, node, now_ticks) : now_ticks);
}

static bool push_context(struct thread *thread, const struct lapse_path *path, lapse_scope token)
{
    struct node *node = thread_depth(thread) < LAPSE_MAX_DEPTH ? node_for_context(thread, path) : NULL;

    if (node)
        push_untimed(thread, node, token, false);
    return node != NULL;
}

/* Removes the top frame without timing it. What its children took is still not the parent's own time. */
static void discard_top(struct thread *thread)
{
    struct open_span *open = thread->top->open;

    thread->top--;
    owner_add(thread->record->position, UINT64_MAX);
    owner_add(open[-1].child_ticks, peek(open->child_ticks));
}

static void log_top(struct thread *thread, uint64_t now_ticks)
{
    struct node *node = thread_top_node(thread);
    const struct open_span *open = thread->top->open;
    uint64_t ticks = now_ticks - peek(open->begin_ticks), child_ticks = peek(open->child_ticks);
    uint64_t own_tag = thread_tag(thread, thread_depth(thread));

    if (ticks > LONGEST_TICKS) {
        events_note(thread, NOTE_CLOCK_JUMP, NULL);
        ticks = 0;
    }
    /* The runs that a sample stands for read no clock. */
    if (sample_is_due(node))
        ticks = subtract_or_zero(ticks, peek(this_process->costs.empty_sample_ticks));
    ticks = GREATER(ticks, LESSER(child_ticks, LONGEST_TICKS));
    step_finish(thread, thread->top, now_ticks, ticks, subtract_or_zero(ticks, child_ticks));
    if (sample_is_due(node))
        sample_take(thread, node, ticks, now_ticks);
    if (ticks > LONGEST_QUICK_TICKS)
        node_fold_latest(thread);
    if (ticks > node->deadline_ticks)
        deadline_missed(thread, node, now_ticks, ticks, own_tag != NO_TAG ? own_tag : thread_tag(thread, 1));
    if (ticks > node->long_ticks)
        flight_note_long_span(thread);
    if (node->kept)
        keep_span(thread, node, now_ticks, ticks, own_tag);
}

/* Ends the top frame, timed or not. Returns when, which differs from `now_ticks` if the counter jumped. */
static uint64_t finish_top(struct thread *thread, uint64_t now_ticks)
{
    if (is_timed(thread, thread_depth(thread))) {
        node_fold_latest(thread);
        now_ticks = review_if_due(thread, now_ticks);
        if (thread->paused)
            steering_account_pause(thread, now_ticks);
        bins_close_if_due(thread, now_ticks);
    }
    /* The review may have found that it began during a pause. */
    if (is_timed(thread, thread_depth(thread)))
        log_top(thread, now_ticks);
    else
        discard_top(thread);
    return now_ticks;
}

/* Counts a span that gets no frame. Its time stays in the top frame. */
static void count_excess(struct thread *thread)
{
    if (thread->paused)
        return;
    if (top_is_overflow(thread))
        owner_add(thread_top_node(thread)->record->untimed, 1);
    else
        process_count_dropped(1);
}

static lapse_scope open_excess(struct thread *thread)
{
    return ++thread->excess_depth << SITE_ID_BITS | TOKEN_EXCESS;
}

static lapse_scope begin(struct thread *thread, struct lapse_site *site, bool scoped, bool always_timed)
{
    bool has_room = thread->excess_depth == 0 && !top_is_overflow(thread);
    struct node *node = has_room ? node_for_site(thread, thread_depth(thread) + 1, site) : NULL;

    if (!node) {
        count_excess(thread);
        return open_excess(thread);
    }
    lapse_scope token = scoped ? step_make_token(thread, node->path->site->id) : 0;

    if (always_timed)
        sample_forbid(thread, node);
    open_span(thread, node, token, 0);
    return token;
}

/* With every site off there are no reviews, so this is where the thread learns that one is on again. */
static struct thread *checked(struct thread *entered)
{
    steering_check(entered);
    return entered;
}

lapse_scope stack_begin(struct lapse_site *site, bool scoped, struct thread *entered)
{
    KEEP_ERRNO;
    struct thread *thread = entered ? checked(entered) : thread_enter_or_drop();

    if (!thread)
        return 0;

    lapse_scope token = begin(thread, site, scoped, false);

    thread_leave(thread);
    return token;
}

lapse_scope stack_begin_timed(struct lapse_site *site)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();

    if (!thread)
        return 0;

    lapse_scope token = begin(thread, site, true, true);

    thread_leave(thread);
    return token;
}

static void replace_top(struct thread *thread, struct lapse_site *site)
{
    uint32_t depth = thread_depth(thread);
    lapse_scope token = token_at(thread, depth);
    uint64_t now_ticks = is_timed(thread, depth) ? step_read_clock(thread, false) : 0;
    struct node *node = node_for_site(thread, depth, site);

    if (node)
        open_span(thread, node, token, finish_top(thread, now_ticks));
    else
        process_count_dropped(1);
}

void stack_next(struct lapse_site *site, struct thread *entered)
{
    KEEP_ERRNO;
    struct thread *thread = entered ? checked(entered) : thread_enter_or_drop();

    if (!thread)
        return;

    uint32_t depth = thread_depth(thread);

    if (thread->excess_depth > 0)
        count_excess(thread);
    else if (depth > 0 && TOKEN_SITE(token_at(thread, depth)) != TOKEN_CONTEXT)
        replace_top(thread, site);
    else
        begin(thread, site, false, false);
    thread_leave(thread);
}

/* A scope has an end of its own, so it is taken off the stack but not ended. It counts as dropped until that comes. */
static void set_top_aside(struct thread *thread, uint64_t now_ticks)
{
    uint32_t depth = thread_depth(thread);
    const struct lapse_path *path = thread_top_node(thread)->path;
    uint64_t ticks = subtract_or_zero(now_ticks, peek(thread->record->stack[depth].begin_ticks));

    thread->strayed[thread->strayed_count++ % STRAYED_SCOPES] = (struct strayed_scope){
        .token = thread->stack[depth].token,
        .path = path,
        .begin_ns = clock_now_ns() - ticks_to_ns(ticks, peek(this_process->rate)),
    };
    discard_top(thread);
    process_count_dropped(1);
    events_note(thread, NOTE_CROSSED_SCOPE, path->site);
}

static uint64_t unwind_to(struct thread *thread, uint32_t depth, uint64_t now_ticks, bool scopes_may_end)
{
    thread->excess_depth = 0;
    for (uint32_t top; (top = thread_depth(thread)) > depth;) {
        if (!is_timed(thread, top)) {
            discard_top(thread);
        } else if (thread->stack[top].token && scopes_may_end) {
            set_top_aside(thread, now_ticks);
        } else {
            events_note(thread, NOTE_NEVER_ENDED, thread_top_node(thread)->path->site);
            now_ticks = finish_top(thread, now_ticks);
        }
    }
    return now_ticks;
}

static void end_frame(struct thread *thread, uint32_t depth)
{
    bool needs_clock = is_timed(thread, depth) || depth < thread_depth(thread);

    finish_top(thread, unwind_to(thread, depth, needs_clock ? step_read_clock(thread, false) : 0, true));
}

static void end_plain(struct thread *thread)
{
    uint32_t depth = thread_depth(thread);
    const struct lapse_path *place = thread_top_node(thread)->path;

    if (thread->excess_depth > 0)
        thread->excess_depth--;
    else if (depth > 0 && token_at(thread, depth) == 0)
        end_frame(thread, depth);
    else if (depth > 0 || !recorder_settings.started_late)
        events_note(thread, NOTE_STRAY_END, place ? place->site : NULL);
}

static void end_absent_scope(struct thread *thread, lapse_scope token)
{
    for (uint32_t index = 0; index < LESSER(thread->strayed_count, STRAYED_SCOPES); index++) {
        struct strayed_scope *strayed = &thread->strayed[index];

        if (strayed->token == token) {
            strayed->token = 0;
            process_count_dropped(-1);
            async_record(thread, strayed->path, (struct async_span){strayed->begin_ns, clock_now_ns(), 0, NO_TAG});
            return;
        }
    }
    events_note_by_id(thread, NOTE_CROSSED_SCOPE, TOKEN_SITE(token) == TOKEN_CONTEXT ? 0 : TOKEN_SITE(token));
}

static void end_scope(struct thread *thread, lapse_scope token)
{
    uint32_t depth = thread_depth(thread);

    if (TOKEN_SITE(token) == TOKEN_EXCESS) {
        thread->excess_depth = LESSER(thread->excess_depth, (token >> SITE_ID_BITS) - 1);
        return;
    }
    while (depth > 0 && token_at(thread, depth) != token)
        depth--;
    if (depth > 0)
        end_frame(thread, depth);
    else
        end_absent_scope(thread, token);
}

void stack_end(lapse_scope token, struct thread *entered)
{
    KEEP_ERRNO;
    struct thread *thread = entered ? entered : thread_enter();

    if (!thread)
        return;
    if (token)
        end_scope(thread, token);
    else
        end_plain(thread);
    thread_leave(thread);
}

const struct node *stack_end_scope(struct thread *thread, lapse_scope token)
{
    uint64_t finished = POSITION_FINISHED(own(thread->record->position));
    const struct node *node = NULL;

    for (uint32_t depth = thread_depth(thread); depth > 0 && !node; depth--)
        node = thread->stack[depth].token == token ? thread->stack[depth].node : NULL;
    end_scope(thread, token);
    return node && finished != POSITION_FINISHED(own(thread->record->position)) ? node : NULL;
}

void stack_end_at(uint64_t now_ticks, struct thread *entered)
{
    KEEP_ERRNO;

    finish_top(entered, now_ticks);
    thread_leave(entered);
}

void stack_end_all(struct thread *thread)
{
    unwind_to(thread, 0, step_read_clock(thread, false), false);
}

void stack_inherit(struct thread *thread, const struct thread *parent)
{
    uint32_t depth = 1;

    while (depth <= thread_depth(parent) &&
           push_context(thread, parent->stack[depth].node->path, token_at(parent, depth)))
        depth++;
    thread->excess_depth = parent->excess_depth + (thread_depth(parent) - thread_depth(thread));
    if (parent->counted_token != TOKEN_UNTIMED &&
        (thread->excess_depth > 0 || !push_context(thread, parent->counted->path, parent->counted_token)))
        thread->excess_depth++;
}

void stack_add_work(uint64_t amount)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter();

    if (!thread)
        return;

    struct node *node = thread_top_node(thread);
    bool timed = is_timed(thread, thread_depth(thread)) || thread->extra[thread_depth(thread)].counted;
    bool skipped = !timed && (thread->paused || (node->path && !(node->flags & NODE_CONTEXT)));

    /* Under a context, the work belongs to the span that another thread is timing. */
    if (!timed && !skipped)
        node = node->path ? node_for_async(thread, node->path) : NULL;
    if (!node)
        process_count_dropped(1);
    else if (!skipped && (timed || !node->off))
        owner_add_wide(&node->record->work, amount);
    thread_leave(thread);
}

void stack_tag(uint64_t tag)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter();

    if (!thread)
        return;

    struct frame_extra *extra = &thread->extra[thread_depth(thread)];
    struct node *node = thread_top_node(thread);

    if (thread->excess_depth == 0) {
        extra->tag = tag;
        extra->tagged_begin_ticks = peek(thread->top->open->begin_ticks);
        node->tagged = node->kept;
        node->alarm_ticks = node->tagged ? 0 : node->alarm_ticks;
    }
    thread_leave(thread);
}

const struct lapse_path *stack_context(void)
{
    const struct thread *thread = current_thread;

    if (thread == &no_thread || peek(thread->gate) == GATE_BUSY)
        return NULL;
    return thread->counted_token != TOKEN_UNTIMED ? thread->counted->path : thread_top_node(thread)->path;
}

lapse_scope stack_enter_context(const struct lapse_path *context)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter();

    if (!thread)
        return 0;

    lapse_scope token = step_make_token(thread, TOKEN_CONTEXT);

    if (thread->excess_depth > 0 || top_is_overflow(thread) || !push_context(thread, context, token))
        token = open_excess(thread);
    thread_leave(thread);
    return token;
}
