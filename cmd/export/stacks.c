#include "export/stacks.h"

#include "profile/order.h"

/* A thread that runs while it is read may have counted a child and not yet its parent. */
#define MOVING_THREAD_DOUBT 8

/* A path_time on its way to a stack. */
struct placing {
    const struct path_time *time;
    uint32_t parent_path, stack;
    uint64_t children;
    uint128 room_ns; /* of the time that it held, what no child has taken yet */
};

/* Each site has a frame of each sort. The one frame for the rest comes after them all. */
enum frame_sort {
    FRAME_OWN,
    FRAME_UNDER,
    FRAME_AGAIN,
    FRAME_SORTS
};

static uint32_t site_count(const struct profile *profile)
{
    return (uint32_t)PROFILE_COUNT(profile, sites, site);
}

static uint32_t frame_of(const struct profile *profile, uint32_t path, enum frame_sort sort)
{
    return sort * site_count(profile) + profile_path_at(profile, path)->site;
}

uint32_t stack_frame_count(const struct profile *profile)
{
    return FRAME_SORTS * site_count(profile) + 1;
}

uint32_t stack_frame_site(const struct profile *profile, uint32_t frame)
{
    return frame < site_count(profile) ? frame : NO_INDEX;
}

const char *stack_frame_name(const struct profile *profile, uint32_t frame, struct buffer *scratch)
{
    if (frame < site_count(profile))
        return *profile_site_at(profile, frame)->name ? profile_site_at(profile, frame)->name : "(no name)";
    if (frame == stack_frame_count(profile) - 1)
        return "(paused or elsewhere)";
    scratch->length = 0;
    buffer_printf(scratch, "(%s %s)", frame / site_count(profile) == FRAME_UNDER ? "under" : "again",
                  profile_site_at(profile, frame % site_count(profile))->name);
    return buffer_text(scratch);
}

size_t stack_frames(const struct stacks *stacks, uint32_t index, uint32_t frames[STACK_MOST_FRAMES])
{
    size_t depth = 0;

    for (; index != NO_INDEX; index = stack_at(stacks, index)->parent)
        frames[depth++] = stack_at(stacks, index)->frame;
    return depth;
}

static int by_path(const void *left, const void *right)
{
    const struct path_time *a = left, *b = right;

    return ORDER_OF(pair_key(a->path, a->async), pair_key(b->path, b->async));
}

void path_times_of(const struct profile *profile, uint32_t thread, struct buffer *times)
{
    const struct profile_thread *row = profile_thread_at(profile, thread);
    size_t distinct = 0;

    times->length = 0;
    buffer_reserve(times, row->node_count * sizeof(struct path_time));
    for (size_t at = row->first_node; at < row->first_node + row->node_count; at++) {
        const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[at];
        const struct sums *sums = &node->sums;
        struct path_time time = {node->path,
                                 node->flags & NODE_ASYNC,
                                 node->flags & NODE_RECURSIVE,
                                 sums->count + sums->open,
                                 sums->total_ns + sums->open_ns,
                                 sums->self_ns + sums->open_self_ns};

        buffer_append(times, &time, sizeof time);
    }
    buffer_sort(times, sizeof(struct path_time), by_path);

    struct path_time *items = BUFFER_ITEMS(times, struct path_time);

    for (size_t at = 0; at < BUFFER_COUNT(times, struct path_time); at++) {
        if (distinct > 0 && by_path(&items[distinct - 1], &items[at]) == 0) {
            items[distinct - 1].count += items[at].count;
            items[distinct - 1].total_ns += items[at].total_ns;
            items[distinct - 1].self_ns += items[at].self_ns;
        } else {
            items[distinct++] = items[at];
        }
    }
    times->length = distinct * sizeof *items;
}

/* Returns NO_INDEX without memory. */
static uint32_t add_to_stack(struct stacks *stacks, struct stack more)
{
    uint64_t key = pair_key(more.parent, more.frame);
    uint32_t index = map_get(&stacks->ids, key);

    if (index != NO_INDEX) {
        stack_at(stacks, index)->count += more.count;
        stack_at(stacks, index)->self_ns += more.self_ns;
        return index;
    }
    buffer_append(&stacks->items, &more, sizeof more);
    if (stacks->items.failed)
        return NO_INDEX;
    map_set(&stacks->ids, key, stacks_count(stacks) - 1);
    return stacks_count(stacks) - 1;
}

/* Recurses no deeper than a path may be. */
static uint32_t stack_under(struct stacks *stacks, uint32_t path)
{
    if (path == NO_INDEX)
        return NO_INDEX;

    return add_to_stack(stacks,
                        (struct stack){.parent = stack_under(stacks, profile_path_at(stacks->profile, path)->parent),
                                       .frame = frame_of(stacks->profile, path, FRAME_UNDER)});
}

/* Of siblings the shortest come first: where one row stands for a thread and its helpers, it is the span that they
 * shared which must not fit. */
static int by_total(const void *left, const void *right)
{
    const struct placing *a = *(struct placing *const *)left, *b = *(struct placing *const *)right;

    return a->time->total_ns != b->time->total_ns ? ORDER_OF(a->time->total_ns, b->time->total_ns) : ORDER_OF(a, b);
}

/* How far a span's total may be from its self time and its children's totals. Each was rounded on each thread. */
static uint128 doubt_ns(const struct profile *profile, uint32_t thread, const struct placing *holder)
{
    const struct profile_thread *row = profile_thread_at(profile, thread);
    const struct profile_process *process = profile_process_at(profile, row->process);
    bool moving = process->life.ending == ENDING_RUNNING || process->flags & SNAPSHOT_LEFT_OUT;

    return (uint128)(holder->children + 2) * GREATER(row->threads, 1) +
           (moving ? holder->time->total_ns / MOVING_THREAD_DOUBT : 0);
}

static void place(struct stacks *stacks, uint32_t thread, struct placing *placing, struct placing *holder)
{
    const struct path_time *time = placing->time;
    bool held = holder && !time->async && time->total_ns <= holder->room_ns + doubt_ns(stacks->profile, thread, holder);

    if (held)
        holder->room_ns -= LESSER(holder->room_ns, time->total_ns);
    placing->stack =
        add_to_stack(stacks, (struct stack){.parent = held ? holder->stack : stack_under(stacks, placing->parent_path),
                                            .frame = frame_of(stacks->profile, time->path,
                                                              time->async && time->recursive ? FRAME_AGAIN : FRAME_OWN),
                                            .count = time->count,
                                            .self_ns = time->self_ns});
}

/* The placings are in the order of their paths, and a path's index is above its parent's. So taking families in the
 * order of their parents places each parent before its children, and finds it without a search. */
static void place_all(struct stacks *stacks, uint32_t thread, struct placing *placings, size_t count)
{
    struct buffer order = {0}, family = {0};
    size_t next = 0;

    for (size_t at = 0; at < count; at++)
        order_add(&order, placings[at].parent_path + 1, at);
    for (struct order_group group = {0}; order_next(&order, &group);) {
        uint32_t parent = placings[group.items[0].index].parent_path;

        while (parent != NO_INDEX && placings[next].time->path < parent)
            next++;

        struct placing *holder =
            placings[next].time->path == parent && !placings[next].time->async ? &placings[next] : NULL;

        if (holder)
            holder->children = group.count;
        family.length = 0;
        for (size_t at = 0; at < group.count; at++)
            buffer_append(&family, &(struct placing *){&placings[group.items[at].index]}, sizeof(struct placing *));
        buffer_sort(&family, sizeof(struct placing *), by_total);
        for (size_t at = 0; at < BUFFER_COUNT(&family, struct placing *); at++)
            place(stacks, thread, BUFFER_ITEMS(&family, struct placing *)[at], holder);
    }
    stacks->failed |= order.failed || family.failed;
    buffer_free(&order);
    buffer_free(&family);
}

void stacks_add_times(struct stacks *stacks, uint32_t thread, const struct buffer *times)
{
    size_t count = BUFFER_COUNT(times, struct path_time);
    struct buffer memory = {0};
    struct placing *placings = buffer_grow(&memory, count * sizeof *placings);

    count = placings && buffer_reserve(&stacks->items, count * sizeof(struct stack)) ? count : 0;
    for (size_t at = 0; at < count; at++) {
        const struct path_time *time = &BUFFER_ITEMS(times, struct path_time)[at];

        placings[at] = (struct placing){.time = time,
                                        .parent_path = profile_path_at(stacks->profile, time->path)->parent,
                                        .stack = NO_INDEX,
                                        .room_ns = time->total_ns - LESSER(time->total_ns, time->self_ns)};
    }
    if (count > 0)
        place_all(stacks, thread, placings, count);
    for (size_t at = 0; at < count; at++)
        if (placings[at].room_ns > doubt_ns(stacks->profile, thread, &placings[at]))
            add_to_stack(stacks, (struct stack){.parent = placings[at].stack,
                                                .frame = stack_frame_count(stacks->profile) - 1,
                                                .self_ns = placings[at].room_ns});
    stacks->failed |= times->failed || memory.failed || stacks->items.failed || stacks->ids.failed;
    buffer_free(&memory);
}

void stacks_add_thread(struct stacks *stacks, uint32_t thread)
{
    struct buffer times = {0};

    path_times_of(stacks->profile, thread, &times);
    stacks_add_times(stacks, thread, &times);
    buffer_free(&times);
}

void stacks_add_all(struct stacks *stacks)
{
    for (uint32_t thread = 0; thread < PROFILE_COUNT(stacks->profile, threads, thread); thread++)
        stacks_add_thread(stacks, thread);
}

bool stacks_have_several_threads(const struct profile *profile)
{
    size_t count = 0;

    for (uint32_t thread = 0; thread < PROFILE_COUNT(profile, threads, thread); thread++)
        count += profile_thread_at(profile, thread)->node_count > 0;
    return count > 1;
}

uint128 stacks_link(struct stacks *stacks)
{
    struct buffer order = {0};
    uint128 all_ns = 0;

    for (uint32_t index = stacks_count(stacks); index-- > 0;) {
        struct stack *stack = stack_at(stacks, index);

        stack->total_ns += stack->self_ns;
        stack->first_child = NO_INDEX;
        *(stack->parent == NO_INDEX ? &all_ns : &stack_at(stacks, stack->parent)->total_ns) += stack->total_ns;
        order_add(&order, narrow_or_max(stack->total_ns), index);
    }
    stacks->first = NO_INDEX;
    for (struct order_group group = {0}; order_next(&order, &group);) {
        for (size_t at = 0; at < group.count; at++) {
            struct stack *stack = stack_at(stacks, (uint32_t)group.items[at].index);
            uint32_t *first =
                stack->parent == NO_INDEX ? &stacks->first : &stack_at(stacks, stack->parent)->first_child;

            stack->next_sibling = *first;
            *first = (uint32_t)group.items[at].index;
        }
    }
    stacks->failed |= order.failed;
    buffer_free(&order);
    return all_ns;
}

uint32_t stack_next(const struct stacks *stacks, uint32_t index)
{
    if (stack_at(stacks, index)->first_child != NO_INDEX)
        return stack_at(stacks, index)->first_child;
    while (index != NO_INDEX && stack_at(stacks, index)->next_sibling == NO_INDEX)
        index = stack_at(stacks, index)->parent;
    return index == NO_INDEX ? NO_INDEX : stack_at(stacks, index)->next_sibling;
}

void stacks_clear(struct stacks *stacks)
{
    buffer_free(&stacks->items);
    map_free(&stacks->ids);
}
