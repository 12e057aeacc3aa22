#include "record/async.h"

#include <string.h>

#include "record/deadline.h"
#include "record/events.h"
#include "record/keep.h"
#include "record/node.h"
#include "record/steps.h"

struct handle {
    const struct lapse_path *path; /* NULL once ended */
    uint64_t begin_ns, tag;
    uint64_t generation; /* 0 if it is not recorded */
};

_Static_assert(sizeof(struct handle) == sizeof(lapse_async), "the handle fills the public struct");

static struct handle handle_of(const lapse_async *span)
{
    struct handle handle = {0};

    if (span)
        memcpy(&handle, span, sizeof handle);
    return handle;
}

static void change_balance(struct node *node, uint64_t sign, uint64_t begin_ns)
{
    owner_add(node->record->async_begin_sum_ns, sign * begin_ns);
    owner_add(node->record->async_balance, sign);
}

struct node *async_record(struct thread *thread, const struct lapse_path *path, struct async_span span)
{
    uint64_t duration_ns = LESSER(subtract_or_zero(span.end_ns, span.begin_ns), LONGEST_TICKS);
    struct node *node = path ? node_for_async(thread, path) : NULL;

    if (!node) {
        process_count_dropped(1);
        return NULL;
    }
    node_fold_latest(thread);
    step_log(thread, node, span.end_ns, duration_ns, 0, 0);
    node_fold_latest(thread); /* at once, because the hot path does not look for a total that overflows */
    owner_add_wide(&node->record->work, span.work);
    if (duration_ns > node->deadline_ticks)
        deadline_missed(thread, node, span.end_ns, duration_ns, span.tag);
    if (node->kept)
        keep_span(thread, node, span.end_ns, duration_ns, span.tag);
    return node;
}

lapse_async async_begin(struct lapse_site *site)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();
    lapse_async span = {{0}};

    if (!thread)
        return span;

    const struct lapse_path *path = path_get(thread_top_node(thread)->path, site);
    struct node *node = path ? node_for_async(thread, path) : NULL;
    struct handle handle = {.path = path, .tag = NO_TAG};

    if (!node) {
        process_count_dropped(1);
    } else if (!thread->paused && !node->off) {
        handle.begin_ns = clock_now_ns();
        handle.generation = thread->generation;
        poke(thread->record->stamp_ns, handle.begin_ns);
        change_balance(node, 1, handle.begin_ns);
    }
    memcpy(&span, &handle, sizeof span);
    thread_leave(thread);
    return span;
}

const struct lapse_path *async_context(const lapse_async *span)
{
    return handle_of(span).path;
}

void async_tag(lapse_async *span, uint64_t tag)
{
    struct handle handle = handle_of(span);

    handle.tag = tag;
    if (handle.path)
        memcpy(span, &handle, sizeof handle);
}

void async_end(lapse_async *span, uint64_t work)
{
    KEEP_ERRNO;
    struct handle handle = handle_of(span);

    if (!handle.path)
        return;
    *span = (lapse_async){{0}};
    if (handle.generation == 0 || handle.generation != peek(this_process->generation))
        return; /* if the parent process began it, that will end it too */

    uint64_t end_ns = clock_now_ns();
    struct thread *thread = thread_enter_or_drop();

    if (!thread)
        return;

    struct node *node =
        async_record(thread, handle.path, (struct async_span){handle.begin_ns, end_ns, work, handle.tag});

    if (node)
        change_balance(node, UINT64_MAX, handle.begin_ns);
    poke(thread->record->stamp_ns, end_ns);
    thread_leave(thread);
}

void async_add(const struct lapse_path *parent, struct lapse_site *site, uint64_t begin_ns, uint64_t end_ns,
               uint64_t work)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();

    if (!thread)
        return;

    const struct lapse_path *path = thread->paused ? NULL : path_get(parent, site);
    const struct node *node = path ? node_for_async(thread, path) : NULL;

    if (!thread->paused && !(node && node->off)) {
        if (end_ns < begin_ns)
            events_note(thread, NOTE_BACKWARD_SPAN, site);
        async_record(thread, path, (struct async_span){begin_ns, end_ns, work, NO_TAG});
    }
    thread_leave(thread);
}
