#include "record/node.h"

#include "record/budget.h"
#include "record/deadline.h"
#include "record/events.h"
#include "record/gear.h"
#include "record/phase.h"
#include "record/publish.h"
#include "record/realtime.h"
#include "record/sample.h"
#include "record/steps.h"
#include "segment/control.h"

/* A span under a deadline is long if it takes this part of it. */
#define LONG_SPAN_PARTS 16

/* With their records and buckets, about so many fit a second-level cache. */
#define CACHED_NODES 1024

#define CARRY_INTERVAL (UINT64_C(1) << (CARRY_BITS - 1))

static struct node *make_node(struct thread *thread, const struct lapse_path *path, uint32_t depth, uint32_t flags)
{
    uint32_t ref;
    struct node_record *record = path_publish(thread, path) ? thread_take_record(thread, sizeof *record, &ref) : NULL;

    if (!record)
        return NULL;
    record->path = path_id(path);
    record->thread = (uint16_t)thread->number;
    record->depth = (uint16_t)depth;
    record->flags = flags;
    poke(record->min_ticks, UINT64_MAX);
    poke(record->earlier_min_ticks, UINT64_MAX);
    record_publish(&record->record, RECORD_NODE);

    struct node *node = pool_take(&thread->pool, sizeof *node);

    if (!node)
        return NULL;
    node->record = record;
    node->ref = ref;
    node->successor = &thread->root;
    node->path = path;
    node->flags = flags;
    return node;
}

static const void *key_while_off(const struct lapse_site *site)
{
    return (const char *)site + 1;
}

static uint64_t ticks_or_never(const struct node *node, uint64_t ns)
{
    if (ns == 0 || ns == UINT64_MAX)
        return UINT64_MAX;
    return node->flags & NODE_ASYNC ? ns : ns_to_ticks(ns, peek(this_process->rate));
}

static uint64_t tightest_deadline_ns(const struct lapse_path *path)
{
    uint64_t tightest_ns = UINT64_MAX;

    for (; path; path = path->parent)
        if (peek(path->site->deadline_ns) > 0)
            tightest_ns = LESSER(tightest_ns, peek(path->site->deadline_ns));
    return tightest_ns;
}

void node_set_alarm(struct node *node)
{
    uint64_t ticks = LESSER(LESSER(node->deadline_ticks, node->long_ticks), LONGEST_QUICK_TICKS);

    node->alarm_ticks = node->tagged || node->sampled ? 0 : ticks;
}

static void apply_rules(struct thread *thread, struct node *node)
{
    const struct lapse_site *site = node->path->site;
    uint64_t above_ticks = ticks_or_never(node, tightest_deadline_ns(node->path->parent));

    node->kept = peek(site->kept);
    node->successor = &thread->root;
    node->off = site != &site_calibration && !control_allows(process_control(), site_shown_name(site));
    if (node->link.key == site || node->link.key == key_while_off(site))
        node->link.key = node->off ? key_while_off(site) : site;
    node->deadline_ticks = ticks_or_never(node, peek(site->deadline_ns));
    node->long_ticks =
        above_ticks == UINT64_MAX || !recorder_settings.misses ? UINT64_MAX : above_ticks / LONG_SPAN_PARTS;
    node_set_alarm(node);
    if (!sample_is_allowed(node))
        sample_stop(thread, node);
    deadline_arrange(thread, node);
}

void nodes_apply_rules(struct thread *thread)
{
    for (struct node *node = thread->newest_node; node; node = node->older)
        if (!(node->flags & (NODE_CONTEXT | NODE_PERIOD)))
            apply_rules(thread, node);
}

static struct node *add_node(struct thread *thread, struct link link, const struct lapse_path *path, uint32_t depth,
                             uint32_t flags)
{
    struct node *node = make_node(thread, path, depth, flags);

    if (!node)
        return NULL;
    node->link = link;
    node->link.salt = salt_of(node->ref);
    node->scattered = thread->index.count >= CACHED_NODES;
    node->older = thread->newest_node;
    thread->newest_node = node;
    index_add(&thread->index, &thread->pool, &node->link);
    realtime_check(thread);
    if (flags & (NODE_CONTEXT | NODE_PERIOD))
        return node;
    apply_rules(thread, node);
    if (path->site == &site_too_deep)
        events_note(thread, NOTE_TOO_DEEP, NULL);
    else if (path->site == &site_other)
        events_note(thread, path->overflow ? NOTE_TOO_MANY_PATHS : NOTE_TOO_MANY_NAMES, NULL);
    return node;
}

static bool is_on_stack(const struct thread *thread, uint32_t below_depth, const struct lapse_site *site)
{
    for (uint32_t depth = 1; depth < below_depth; depth++) {
        const struct node *node = thread->stack[depth].node;

        if (!(node->flags & NODE_CONTEXT) && sites_match(node->path->site, site))
            return true;
    }
    return false;
}

struct node *node_for_site(struct thread *thread, uint32_t depth, struct lapse_site *site)
{
    struct node *parent = thread->stack[depth - 1].node;
    struct node *node = step_find_child(thread, parent, site);

    node = node ? node : index_find(&thread->index, parent, key_while_off(site), parent->link.salt + site->id);
    if (node)
        return node;

    const struct lapse_path *path = path_get(parent->path, depth > LAPSE_MAX_DEPTH ? &site_too_deep : site);

    if (!path)
        return NULL;
    sample_forbid(thread, parent);

    /* An overflow node is filed under its path, so that all the sites it stands for share it and its memory. */
    struct link link = {.owner = parent, .key = site, .hash = parent->link.salt + site->id};

    if (path->overflow) {
        link.key = &path->overflow;
        link.hash = parent->link.salt;
        node = index_find(&thread->index, link.owner, link.key, link.hash);
        if (node)
            return node;
    }
    node = add_node(thread, link, path, depth, is_on_stack(thread, depth, path->site) ? NODE_RECURSIVE : 0);
    if (node)
        gear_start(thread, node);
    if (node && !node->scattered)
        thread_refresh_system_name(thread->record);
    return node;
}

static struct link link_for_path(const struct node *owner, const struct lapse_path *path)
{
    return (struct link){.owner = owner, .key = path, .hash = owner->link.salt - path_id(path)};
}

struct node *node_for_context(struct thread *thread, const struct lapse_path *path)
{
    struct link link = link_for_path(thread_top_node(thread), path);
    struct node *node = index_find(&thread->index, link.owner, link.key, link.hash);

    sample_forbid(thread, thread_top_node(thread));
    return node ? node : add_node(thread, link, path, thread_depth(thread) + 1, NODE_CONTEXT);
}

struct node *node_for_async(struct thread *thread, const struct lapse_path *path)
{
    struct link link = link_for_path(&thread->async_owner, path);
    struct node *node = index_find(&thread->index, link.owner, link.key, link.hash);
    uint32_t flags = NODE_ASYNC;

    if (node)
        return node;
    for (const struct lapse_path *outer = path->parent; outer; outer = outer->parent)
        flags |= sites_match(outer->site, path->site) ? NODE_RECURSIVE : 0;
    return add_node(thread, link, path, 0, flags);
}

struct node *node_for_period(struct thread *thread, const struct node *node)
{
    return add_node(thread, (struct link){.owner = node, .key = node, .hash = node->link.salt}, node->path, 0,
                    NODE_PERIOD);
}

struct node *node_for_measure(struct thread *thread, const struct lapse_path *path)
{
    struct link link = {.owner = path, .key = path, .hash = salt_of(path->id) + 1};
    struct node *node = index_find(&thread->index, link.owner, link.key, link.hash);

    return node ? node : add_node(thread, link, path, 0, NODE_PERIOD | NODE_ASYNC);
}

static _Atomic uint32_t *known_octave(const struct node *node, unsigned octave)
{
    if (octave < TICK_OCTAVES)
        return node->octaves[octave];
    return node->carries ? node->carries[octave - TICK_OCTAVES] : NULL;
}

static _Atomic uint32_t *need_octave(struct thread *thread, struct node *node, unsigned octave)
{
    _Atomic uint32_t *counts = known_octave(node, octave);
    bool carry = octave >= TICK_OCTAVES;
    uint32_t ref;

    if (counts)
        return counts;
    if (carry && !node->carries)
        node->carries = pool_take(&thread->pool, sizeof node->octaves);

    struct octave_record *record = !carry || node->carries ? thread_take_record(thread, sizeof *record, &ref) : NULL;

    if (!record)
        return NULL;
    record->node = node->ref;
    record->older = node->newest_octave;
    record->octave = octave;
    record_publish(&record->record, RECORD_OCTAVE);
    node->newest_octave = ref;
    /* Pairs with the acquire in the sealer's read_histogram(). */
    atomic_store_explicit(&node->record->newest_octave, ref, memory_order_release);
    if (carry)
        node->carries[octave - TICK_OCTAVES] = record->counts;
    else
        node->octaves[octave] = record->counts;
    return record->counts;
}

/* Run every CARRY_INTERVAL spans, or little more, this keeps each count below 2^32. */
static void carry_counts(struct thread *thread, struct node *node)
{
    for (unsigned octave = 0; octave < TICK_OCTAVES; octave++) {
        _Atomic uint32_t *counts = node->octaves[octave];

        for (unsigned slot = 0; counts && slot < OCTAVE_BUCKETS; slot++) {
            _Atomic uint32_t *carries =
                own(counts[slot]) >> CARRY_BITS ? need_octave(thread, node, TICK_OCTAVES + octave) : NULL;

            if (carries) {
                owner_add(carries[slot], 1);
                owner_add(counts[slot], 1U << CARRY_BITS);
            }
        }
    }
}

void nodes_carry_if_due(struct thread *thread)
{
    uint64_t spans = POSITION_FINISHED(own(thread->record->position));

    if (spans - thread->carried_spans < CARRY_INTERVAL)
        return;
    thread->carried_spans = spans;
    for (struct node *node = thread->newest_node; node; node = node->older)
        carry_counts(thread, node);
}

void node_fold_latest(struct thread *thread)
{
    struct node *node = thread->unfolded;

    if (!node)
        return;

    struct node_record *figures = node->record;
    uint64_t ticks = thread->unfolded_ticks;
    struct tick_bucket bucket = tick_bucket_of(ticks);
    _Atomic uint32_t *counts = need_octave(thread, node, (unsigned)bucket.octave);

    _Atomic uint32_t nowhere = 0; /* without memory the sums stay exact, and only the percentiles miss this span */

    step_fold(thread, figures, counts ? &counts[bucket.slot] : &nowhere, ticks);
    thread->unfolded = NULL;
    /* Only spans that overlap each other can sum to more than a word. */
    if (own(figures->odd_total) <= 2 * ticks)
        owner_add(figures->odd_total_high, 1);
    nodes_carry_if_due(thread);
}

static void copy_figures(struct node_record *to, const struct node_record *from)
{
#define COPY(field) poke(to->field, own(from->field))
    COPY(timed), COPY(untimed), COPY(missed), COPY(fast_runs), COPY(in_fast_gear), COPY(work.low), COPY(work.high);
    COPY(odd_total), COPY(odd_total_high), COPY(odd_self), COPY(odd_squares.low), COPY(odd_squares.high);
    COPY(estimate.ticks), COPY(estimate.samples), COPY(estimate.largest_ticks);
    COPY(estimate.wanted_ticks), COPY(estimate.variance.low), COPY(estimate.variance.high);
#undef COPY
}

void node_restart_extremes(struct node *node)
{
    struct node_record *figures = node->record;

    poke(figures->earlier_min_ticks, LESSER(own(figures->earlier_min_ticks), own(figures->min_ticks)));
    if (own(figures->max_ticks) > own(figures->earlier_max_ticks)) {
        poke(figures->earlier_max_end_ticks, own(figures->max_end_ticks));
        poke(figures->earlier_max_ticks, own(figures->max_ticks));
    }
    store_fence(); /* with the load_fence() in read_sums() */
    poke(figures->min_ticks, UINT64_MAX);
    poke(figures->max_ticks, 0);
}

static void forget_extremes(struct node *node)
{
    node_restart_extremes(node);
    poke(node->record->earlier_min_ticks, UINT64_MAX);
    poke(node->record->earlier_max_ticks, 0);
}

/* Readers ignore the baseline's sums while the thread is retired, so this may be cut short at any point. */
static bool set_baseline(struct thread *thread, struct node *node)
{
    if (!node->baseline)
        node->baseline = make_node(thread, node->path, 0, node->flags | NODE_BASELINE);
    if (!node->baseline)
        return false;

    struct node_record *from = node->record, *to = node->baseline->record;

    for (unsigned octave = 0; octave < 2 * TICK_OCTAVES && peek(to->timed) != peek(from->timed); octave++) {
        const _Atomic uint32_t *counts = known_octave(node, octave);
        _Atomic uint32_t *copy = counts ? need_octave(thread, node->baseline, octave) : NULL;

        if (counts && !copy)
            return false;
        for (unsigned slot = 0; copy && slot < OCTAVE_BUCKETS; slot++)
            poke(copy[slot], peek(counts[slot]));
    }
    copy_figures(to, from);
    sample_forget(node);
    node_restart_extremes(node);
    poke(to->min_ticks, LESSER(peek(to->min_ticks), peek(from->earlier_min_ticks)));
    if (peek(from->earlier_max_ticks) > peek(to->max_ticks)) {
        poke(to->max_end_ticks, peek(from->earlier_max_end_ticks));
        poke(to->max_ticks, peek(from->earlier_max_ticks));
    }
    /* Pairs with the acquire in the sealer's seal_node(). */
    atomic_store_explicit(&from->baseline, node->baseline->ref, memory_order_release);
    store_fence();
    forget_extremes(node);
    return true;
}

bool nodes_set_baselines(struct thread *thread)
{
    phase_settle_nodes(thread);
    for (struct node *node = thread->newest_node; node; node = node->older)
        if (!(node->flags & NODE_CONTEXT) && !set_baseline(thread, node))
            return false;
    return true;
}

/* Async spans that are open stay so. The position stays too, so that no reader folds the latest span again. */
static void clear(struct node *node)
{
    struct node_record empty = {.in_fast_gear = own(node->record->in_fast_gear)};

    budget_rebase(node);
    copy_figures(node->record, &empty);
    forget_extremes(node);
    phase_clear_node(node);
    poke(node->record->last_edge, 0);
    node->window = (struct gear_window){0};
    sample_forget(node);
    for (unsigned octave = 0; octave < 2 * TICK_OCTAVES; octave++) {
        _Atomic uint32_t *counts = known_octave(node, octave);

        for (unsigned slot = 0; counts && slot < OCTAVE_BUCKETS; slot++)
            poke(counts[slot], 0);
    }
}

void nodes_clear(struct thread *thread)
{
    node_fold_latest(thread);
    for (struct node *node = thread->newest_node; node; node = node->older) {
        clear(node);
        if (node->baseline)
            clear(node->baseline);
    }
}
