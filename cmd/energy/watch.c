#include "energy/watch.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "os/rate.h"
#include "profile/profile.h"

#define STACK_ATTEMPTS 4

/* All that a look reads has left the cache since the last one. */
#define PREFETCH_AHEAD 8

struct watched_thread {
    uint32_t ref;
    uint64_t finished; /* at the last look */
};

struct look {
    struct watch *watch;
    const struct sampler *sampler;
    uint64_t start_ns, now_ns, length_ns;
    struct demand *demand;
};

/* What a thread's nodes lack: its open spans, and the last finished one. */
struct stack_copy {
    uint64_t finished, latest_node, latest_self_ticks;
    uint32_t depth;
    struct {
        uint64_t node, begin_ticks, child_ticks;
    } frames[STACK_FRAMES];
};

bool watch_open(struct watch *watch, struct segment_file file)
{
    *watch = (struct watch){.file = {file.name, fcntl(file.fd, F_DUPFD_CLOEXEC, 0)}};
    watch->view = (struct segment_view){.identity = {.run_id = file.name.run_id, .process_id = file.name.process_id},
                                        .fd = watch->file.fd};
    return watch->file.fd >= 0;
}

void watch_close(struct watch *watch)
{
    view_close(&watch->view);
    close(watch->file.fd);
    buffer_free(&watch->claims);
    map_free(&watch->nodes);
    map_free(&watch->phases);
    buffer_free(&watch->threads);
    buffer_free(&watch->phase_series);
    buffer_free(&watch->lines_seen);
}

static size_t claim_count(const struct watch *watch)
{
    return BUFFER_COUNT(&watch->claims, struct claim);
}

/* NULL past the last. */
static struct claim *claim_at(const struct watch *watch, size_t index)
{
    return index < claim_count(watch) ? &BUFFER_ITEMS(&watch->claims, struct claim)[index] : NULL;
}

static struct claim *claim_of(const struct watch *watch, uint64_t node)
{
    return claim_at(watch, map_get(&watch->nodes, node));
}

static void add_claim(struct watch *watch, struct map *index, uint64_t key, struct claim claim)
{
    map_set(index, key, (uint32_t)claim_count(watch));
    buffer_append(&watch->claims, &claim, sizeof claim);
    watch->has_async |= claim.sort == ENERGY_ASYNC;
}

static void add_record(struct watch *watch, uint32_t ref, enum record_tag tag, const void *record)
{
    const struct node_record *node = record;

    if (tag == RECORD_THREAD)
        buffer_append(&watch->threads, &(struct watched_thread){.ref = ref}, sizeof(struct watched_thread));
    else if (tag == RECORD_SERIES && ((const struct series_record *)record)->type == SERIES_PHASE)
        buffer_append(&watch->phase_series, &ref, sizeof ref);
    else if (tag == RECORD_NODE && !(node->flags & (NODE_CONTEXT | NODE_BASELINE | NODE_PERIOD)))
        add_claim(watch, &watch->nodes, ref,
                  (struct claim){
                      .sort = node->flags & NODE_ASYNC ? ENERGY_ASYNC : ENERGY_NESTED, .ref = ref, .id = node->path});
}

/* NULL outside the blocks. */
static const struct record *place_of(const struct segment_view *view, uint64_t ref)
{
    const char *block = ref / BLOCK_LINES < view_block_count(view)
                            ? BUFFER_ITEMS(&view->blocks, const char *)[ref / BLOCK_LINES]
                            : NULL;

    return block ? (const void *)(block + ref % BLOCK_LINES * CACHE_LINE_BYTES) : NULL;
}

/* A block only grows at its end, so one word says whether it has anything new. */
static void find_new_records(struct watch *watch)
{
    const struct segment_view *view = &watch->view;
    uint32_t count = view_block_count(view);

    if (!buffer_grow(&watch->lines_seen, subtract_or_zero(count * sizeof(uint32_t), watch->lines_seen.length)))
        return;

    uint32_t *seen = BUFFER_ITEMS(&watch->lines_seen, uint32_t);

    for (uint32_t block = 1; block < count; block++) {
        if (block + PREFETCH_AHEAD < count)
            __builtin_prefetch(place_of(view, (block + PREFETCH_AHEAD) * BLOCK_LINES + seen[block + PREFETCH_AHEAD]));
        while (seen[block] < BLOCK_LINES) {
            uint32_t ref = block * BLOCK_LINES + seen[block];
            const struct record *record = place_of(view, ref);
            enum record_tag tag = record ? peek(record->tag) : 0;

            if (!tag || !view_record(view, ref, tag))
                break;
            add_record(watch, ref, tag, record);
            seen[block] += LESSER(GREATER(record->lines, 1), BLOCK_LINES);
        }
    }
}

/* A total may jump or fall, as when a pause is taken out of it. No claim can gain more than the interval. */
static void settle(struct look *look, struct claim *claim, uint64_t time_ns)
{
    claim->gained_ns = LESSER(subtract_or_zero(time_ns, claim->time_ns), look->length_ns);
    claim->time_ns = time_ns;
    claim->is_read = true;
    *(claim->sort == ENERGY_PHASE ? &look->demand->phase_ns : &look->demand->span_ns) += claim->gained_ns;
}

/* ---- Nested spans ---- */

/* The fences pair with those in step_open() and step_log(). If the thread never holds still, its spans are so short
 * that the last attempt is near enough. */
static void copy_stack(struct stack_copy *copy, const struct thread_record *record)
{
    for (int attempt = 0; attempt < STACK_ATTEMPTS; attempt++) {
        uint64_t position = peek(record->position);
        const struct finished_span *latest = &record->ring[POSITION_FINISHED(position) % RING_ENTRIES];

        load_fence();
        copy->finished = POSITION_FINISHED(position);
        copy->latest_node = peek(latest->node);
        copy->latest_self_ticks = peek(latest->self_ticks);
        copy->depth = POSITION_DEPTH(position) < STACK_FRAMES ? POSITION_DEPTH(position) : 0;
        for (uint32_t depth = 1; depth <= copy->depth; depth++) {
            copy->frames[depth].node = peek(record->stack[depth].node);
            copy->frames[depth].begin_ticks = peek(record->stack[depth].begin_ticks);
            copy->frames[depth].child_ticks = peek(record->stack[depth].child_ticks);
        }
        load_fence();
        if (peek(record->position) == position)
            return;
    }
}

/* `stack` is NULL for a node that has neither an open span nor the latest. */
static void read_nested(struct look *look, struct claim *claim, const struct stack_copy *stack, uint64_t open_self_ns)
{
    const struct segment_view *view = &look->watch->view;
    bool is_due = claim && claim->sort == ENERGY_NESTED && !claim->is_read;
    const struct node_record *node = is_due ? view_record(view, claim->ref, RECORD_NODE) : NULL;

    if (!node)
        return;

    uint64_t ticks = subtract_or_zero(peek(node->odd_self), peek(node->timed)) / 2 + peek(node->estimate.ticks);
    uint64_t folded = POSITION_FINISHED(peek(node->position));

    if (stack && stack->latest_node == claim->ref && folded < stack->finished)
        ticks += stack->latest_self_ticks;
    /* If the node has a span from after the stack was copied, that is the one that was open. */
    settle(look, claim, ticks_to_ns(ticks, view->rate) + (stack && folded <= stack->finished ? open_self_ns : 0));
}

static void read_stack(struct look *look, const struct thread_record *record, const struct stack_copy *stack)
{
    uint64_t rate = look->watch->view.rate, inner_ns = 0;
    uint64_t paired_ticks = peek(record->paired_ticks), paired_ns = peek(record->paired_ns);

    for (uint32_t depth = stack->depth; depth > 0; depth--) {
        uint64_t begin_ticks = stack->frames[depth].begin_ticks;

        inner_ns += ticks_to_ns(stack->frames[depth].child_ticks, rate);
        if (begin_ticks == 0)
            continue;

        uint64_t open_ns = subtract_or_zero(look->now_ns, ns_at_ticks(begin_ticks, paired_ticks, paired_ns, rate));

        read_nested(look, claim_of(look->watch, stack->frames[depth].node), stack, subtract_or_zero(open_ns, inner_ns));
        inner_ns = open_ns;
    }
    read_nested(look, claim_of(look->watch, stack->latest_node), stack, 0);
}

/* ---- Async spans ---- */

/* Adds all that was drawn in the `length_ns` before a time, and returns whether that has a gap. */
static bool add_drawn(const struct look *look, uint64_t end_ns, uint64_t length_ns, double microjoules[PARTS])
{
    uint64_t to_ns = LESSER(subtract_or_zero(end_ns, look->start_ns), look->sampler->read_ns);
    /* A window of some length, since the totals are whole microjoules. */
    uint64_t from_ns = subtract_or_zero(to_ns, GREATER(length_ns, NS_PER_MS));
    bool gap = false;

    for (size_t part = 0; part < PARTS && to_ns > from_ns; part++) {
        struct energy_curve curve = track_curve(&look->sampler->totals[part]);
        struct energy_point from = curve_at(curve, from_ns), to = curve_at(curve, to_ns);

        microjoules[part] +=
            (double)(to.microjoules - from.microjoules) * (double)length_ns / (double)(to_ns - from_ns);
        gap |= to.measured_ns - from.measured_ns < to_ns - from_ns;
    }
    return gap;
}

/* A span that was timed elsewhere may arrive long after it ran. The ring says when that was. */
static void read_ring(struct look *look, const struct thread_record *record, uint64_t from, uint64_t to,
                      struct claim *all)
{
    for (uint64_t number = GREATER(from, subtract_or_zero(to, RING_ENTRIES - 1)) + 1; number <= to; number++) {
        const struct finished_span *span = &record->ring[number % RING_ENTRIES];
        uint64_t node = peek(span->node), end_ns = peek(span->end_ticks), length_ns = peek(span->ticks);
        struct claim *claim = claim_of(look->watch, node);
        double microjoules[PARTS] = {0};

        load_fence(); /* with the one in step_log(): the entry is whole unless the ring has come round since */
        if (!claim || claim->sort != ENERGY_ASYNC ||
            POSITION_FINISHED(peek(record->position)) - number >= RING_ENTRIES - 1)
            continue;
        claim->gap |= add_drawn(look, end_ns, length_ns, microjoules);
        claim->found_ns += length_ns;
        all->found_ns += length_ns;
        for (size_t part = 0; part < PARTS; part++) {
            claim->found_uj[part] += microjoules[part];
            all->found_uj[part] += microjoules[part];
        }
    }
}

/* Spans that the ring had no room for get the power of their own kind in it, or else that of all in it, or else that
 * of the time just past. */
static void read_async(struct look *look, struct claim *claim, const struct claim *all)
{
    const struct node_record *node = view_record(&look->watch->view, claim->ref, RECORD_NODE);
    uint64_t count = node ? peek(node->timed) : 0,
             time_ns = node ? subtract_or_zero(peek(node->odd_total), count) / 2 : 0;
    uint64_t gained_ns = subtract_or_zero(time_ns, claim->time_ns);
    struct claim like = claim->found_ns > 0 ? *claim : *all;

    if (gained_ns > 0 && like.found_ns == 0) {
        like.found_ns = GREATER(gained_ns / GREATER(subtract_or_zero(count, claim->count), 1), look->length_ns);
        claim->gap |= add_drawn(look, look->now_ns, like.found_ns, like.found_uj);
    }
    for (size_t part = 0; part < PARTS; part++) {
        claim->microjoules[part] += gained_ns > 0 ? like.found_uj[part] * (double)gained_ns / (double)like.found_ns : 0;
        claim->found_uj[part] = 0;
    }
    claim->found_ns = 0;
    claim->time_ns = time_ns;
    claim->count = count;
}

/* ---- Phases ---- */

/* Each thread that ended a stretch has a part of the total. */
static void add_phase_time(struct watch *watch, uint32_t site, uint64_t ns)
{
    if (map_get(&watch->phases, site) == NO_INDEX)
        add_claim(watch, &watch->phases, site, (struct claim){.sort = ENERGY_PHASE, .id = site});

    struct claim *claim = claim_at(watch, map_get(&watch->phases, site));

    if (claim)
        claim->found_ns += ns;
}

static void gather_phases(struct look *look)
{
    struct watch *watch = look->watch;
    const struct segment_view *view = &watch->view;

    for (size_t index = 0; index < BUFFER_COUNT(&watch->phase_series, uint32_t); index++) {
        const struct series_record *series =
            view_record(view, BUFFER_ITEMS(&watch->phase_series, uint32_t)[index], RECORD_SERIES);

        if (series)
            add_phase_time(watch, series->site, phase_length_ns(bits_double(peek(series->sum))));
    }
    if (view->phase_site != 0)
        add_phase_time(watch, view->phase_site,
                       subtract_or_zero(look->now_ns, GREATER(view->phase_since_ns, view->identity.start_ns)));
}

/* ---- A look ---- */

static void read_threads(struct look *look, struct claim *all_async)
{
    struct watch *watch = look->watch;
    struct stack_copy stack;

    for (size_t index = 0; index < BUFFER_COUNT(&watch->threads, struct watched_thread); index++) {
        struct watched_thread *thread = &BUFFER_ITEMS(&watch->threads, struct watched_thread)[index];
        const struct thread_record *record = view_record(&watch->view, thread->ref, RECORD_THREAD);

        if (!record)
            continue;
        copy_stack(&stack, record);
        read_stack(look, record, &stack);
        if (watch->has_async)
            read_ring(look, record, thread->finished, stack.finished, all_async);
        thread->finished = stack.finished;
    }
}

static void prefetch_node(const struct watch *watch, const struct claim *claim)
{
    if (claim) {
        __builtin_prefetch(place_of(&watch->view, claim->ref));
        __builtin_prefetch(place_of(&watch->view, claim->ref + offsetof(struct node_record, timed) / CACHE_LINE_BYTES));
    }
}

static void forget_if_reset(struct watch *watch)
{
    struct claim *claim;

    for (size_t index = 0; watch->reset_ns != watch->view.control.reset_ns && (claim = claim_at(watch, index));
         index++) {
        memset(claim->microjoules, 0, sizeof claim->microjoules);
        claim->gap = false;
    }
    watch->reset_ns = watch->view.control.reset_ns;
}

void watch_look(struct watch *watch, const struct sampler *sampler, const struct draw *draw, uint64_t start_ns,
                struct demand *demand)
{
    struct look look = {watch, sampler, start_ns, start_ns + draw->to_ns, draw->to_ns - draw->from_ns, demand};
    struct claim all_async = {0}, *claim;
    bool was_gone = watch->is_gone, is_readable = view_refresh(&watch->view) == 0;

    watch->is_gone = !watch->view.changing;
    if (was_gone || !is_readable || (watch->view.control.paused && !watch->is_gone))
        return;
    if (watch->view.ending.end_ns > 0)
        look.now_ns = LESSER(look.now_ns, watch->view.ending.end_ns);
    forget_if_reset(watch);
    find_new_records(watch);
    gather_phases(&look);
    read_threads(&look, &all_async);
    for (size_t index = 0; (claim = claim_at(watch, index)); index++) {
        prefetch_node(watch, claim_at(watch, index + PREFETCH_AHEAD));
        if (claim->sort == ENERGY_NESTED) {
            read_nested(&look, claim, NULL, 0);
        } else if (claim->sort == ENERGY_ASYNC) {
            read_async(&look, claim, &all_async);
        } else {
            settle(&look, claim, claim->found_ns);
            claim->found_ns = 0;
        }
    }
}

/* While less than one thread's time is in spans, the rest of the energy is nobody's. */
void watch_charge(struct watch *watch, const struct draw *draw, struct demand demand)
{
    struct claim *claim;

    for (size_t index = 0; (claim = claim_at(watch, index)); index++) {
        claim->is_read = false;
        if (claim->gained_ns == 0)
            continue;

        uint64_t all_ns = claim->sort == ENERGY_PHASE ? demand.phase_ns : demand.span_ns;
        double share = (double)claim->gained_ns / (double)GREATER(all_ns, draw->to_ns - draw->from_ns);

        for (size_t part = 0; part < PARTS; part++)
            claim->microjoules[part] += share * draw->microjoules[part];
        claim->gap |= draw->gap;
        claim->gained_ns = 0;
    }
}
