/* Sealing nodes: from ticks to nanoseconds, and each to its thread's row. */
#include "format/sealer.h"

struct row {
    uint32_t thread, path, flags;
    const struct thread_copy *clock; /* whose readings its ticks are, or NULL */
    uint64_t open, open_ns, open_self_ns, open_until_ns;
};

struct bucket_count {
    uint64_t bucket, count;
};

/* The spread about the mean is converted by itself, since rounding the two large sums would swamp it. */
static uint128 squares_in_ns(const struct tally *tally, uint64_t total_ns, uint64_t rate)
{
    uint128 of_mean = tally->total * tally->total / tally->timed;
    double scale = (double)rate / (double)RATE_ONE;
    double about_mean = (double)(tally->squares - LESSER(tally->squares, of_mean)) * scale * scale;

    return (uint128)total_ns * total_ns / tally->timed + (uint128)LESSER(about_mean + 0.5, 0x1p126);
}

static void put_histogram(struct sealer *sealer, const struct tally *tally, uint64_t rate)
{
    struct buffer *buckets = &sealer->buckets;
    struct bucket_count *last = NULL;
    uint64_t previous = 0;

    buckets->length = 0;
    for (uint64_t left = tally->timed ? tally->octaves : 0; left; left &= left - 1) {
        unsigned octave = (unsigned)__builtin_ctzll(left);

        for (unsigned slot = 0; slot < OCTAVE_BUCKETS; slot++) {
            if (tally->counts[octave][slot] == 0)
                continue;

            uint64_t middle = tick_bucket_middle((struct tick_bucket){octave, slot});
            unsigned bucket = bucket_of(ticks_to_ns(LESSER(GREATER(middle, tally->min), tally->max), rate));

            if (!last || last->bucket != bucket)
                last = buffer_grow(buckets, sizeof *last);
            if (last)
                *last = (struct bucket_count){bucket, last->count + tally->counts[octave][slot]};
        }
    }
    put_number(&sealer->writer, BUFFER_COUNT(buckets, struct bucket_count));
    for (size_t index = 0; index < BUFFER_COUNT(buckets, struct bucket_count); index++) {
        const struct bucket_count *entry = &BUFFER_ITEMS(buckets, struct bucket_count)[index];

        put_number(&sealer->writer, entry->bucket - previous);
        put_number(&sealer->writer, entry->count);
        previous = entry->bucket;
    }
}

/* Makes the figures possible, and says whether they were. */
static bool settle(struct tally *tally, bool async)
{
    if (tally->timed == 0) {
        bool sound = tally->total == 0 && tally->self == 0;

        tally->total = tally->squares = 0;
        tally->self = tally->min = tally->max = 0;
        return sound;
    }
    uint128 mean = tally->total / tally->timed;
    bool sound = tally->self <= tally->total && tally->min <= mean && mean <= tally->max &&
                 tally->max <= tally->total && (async || tally->total <= UINT64_MAX);

    tally->total = async ? tally->total : (uint64_t)tally->total;
    tally->self = (uint64_t)LESSER(tally->self, tally->total);
    tally->min = (uint64_t)LESSER(tally->min, mean);
    tally->max = narrow_or_max(LESSER(GREATER(tally->max, mean), tally->total));
    tally->min = LESSER(tally->min, tally->max);
    return sound;
}

static uint64_t max_end_ns(const struct sealer *sealer, const struct row *row, const struct tally *tally)
{
    if (row->flags & NODE_ASYNC || !row->clock)
        return since_start(sealer, row->flags & NODE_ASYNC ? tally->max_end : 0);
    return since_start(
        sealer, ns_at_ticks(tally->max_end, row->clock->paired_ticks, row->clock->paired_ns, sealer->view->rate));
}

static struct sealed_totals write_row(struct sealer *sealer, struct row row, struct tally *tally)
{
    struct writer *writer = &sealer->writer;
    bool async = row.flags & NODE_ASYNC;
    uint64_t rate = async ? RATE_ONE : sealer->view->rate;

    if (!settle(tally, async) && !sealer->view->changing)
        sealer->view->damaged = true;
    if (tally->timed == 0 && tally->untimed == 0 && tally->work == 0 && row.open == 0)
        return (struct sealed_totals){0};

    uint128 total_ns = async ? tally->total : ticks_to_ns((uint64_t)tally->total, rate);
    uint64_t count = narrow_or_max((uint128)tally->timed + tally->untimed);
    bool sampled = !async && count > tally->timed && tally->estimate.largest_ticks > 0;

    tally->estimate.ticks = sampled ? LESSER(tally->estimate.ticks, UINT64_MAX - (uint64_t)tally->total) : 0;

    /* The timed part and the estimate are rounded as one, as they are in bins and phases. */
    uint128 whole_ns = async ? total_ns : ticks_to_ns((uint64_t)tally->total + tally->estimate.ticks, rate);
    uint64_t self_ns = ticks_to_ns(tally->self + tally->estimate.ticks, rate);

    writer_record(writer, row.flags & NODE_PERIOD ? CHUNK_PERIODS : CHUNK_NODES);
    put_number(writer, row.thread);
    put_number(writer, row.path);
    put_number(writer, row.flags & (NODE_ASYNC | NODE_RECURSIVE));
    put_number(writer, count);
    put_number(writer, tally->timed);
    put_number(writer, LESSER(tally->fast_runs, tally->timed));
    put_number(writer, tally->missed);
    put_number(writer, whole_ns);
    put_number(writer, async ? total_ns : self_ns);
    put_number(writer, async || tally->timed == 0 ? tally->squares : squares_in_ns(tally, (uint64_t)total_ns, rate));
    put_number(writer, ticks_to_ns(tally->min, rate));
    put_number(writer, ticks_to_ns(tally->max, rate));
    put_number(writer, tally->timed ? max_end_ns(sealer, &row, tally) : 0);
    put_number(writer, tally->work);
    put_number(writer, row.open);
    put_number(writer, row.open_ns);
    put_number(writer, row.open_self_ns);
    put_histogram(sealer, tally, rate);
    if (sampled)
        put_estimate(sealer, tally, count - tally->timed);
    return (struct sealed_totals){self_ns, tally->timed + tally->untimed};
}

static void add_open_span(const struct sealer *sealer, struct row *row, uint32_t ref, uint32_t depth,
                          const struct thread_copy *thread)
{
    if (depth == 0 || depth > thread->depth)
        return;

    const struct frame_copy *frame = &BUFFER_ITEMS(&sealer->frames, struct frame_copy)[thread->first_frame + depth - 1];

    /* If the node has a span from after the stack was copied, that is the one that was open. */
    if (frame->node == ref && frame->begin_ticks != 0 && sealer->tally.folded <= thread->finished) {
        row->open = 1;
        row->open_ns = frame->open_ns;
        row->open_self_ns = frame->self_ns;
        row->open_until_ns = frame->until_ns;
    }
}

static void add_async_balance(struct sealer *sealer, const struct row *row, const struct node_record *node)
{
    uint64_t balance = peek(node->async_balance);

    if (row->path == UNKNOWN_PATH_ID)
        return;

    struct path_entry *path = &BUFFER_ITEMS(&sealer->paths, struct path_entry)[row->path];

    path->async_balance += balance;
    path->async_begin_sum_ns += peek(node->async_begin_sum_ns);
    if (balance > 0 && balance < INT64_MAX)
        path->async_thread = row->thread;
}

/* Gives the threads that used this record earlier their part. */
static struct sealed_totals split_off_baseline(struct sealer *sealer, const struct row *row)
{
    struct tally *tally = &sealer->tally, *baseline = &sealer->baseline;

    if (row->thread == SHARED_THREAD_NUMBER) {
        tally->min = LESSER(tally->min, baseline->min);
        tally->max_end = baseline->max > tally->max ? baseline->max_end : tally->max_end;
        tally->max = GREATER(tally->max, baseline->max);
        return (struct sealed_totals){0};
    }
    tally_subtract(tally, baseline);
    return write_row(
        sealer,
        (struct row){.thread = SHARED_THREAD_NUMBER, .path = row->path, .flags = row->flags, .clock = row->clock},
        baseline);
}

static void empty_tally(struct tally *tally)
{
    __builtin_memset(tally, 0, offsetof(struct tally, counts));
}

void seal_node(struct sealer *sealer, uint32_t ref, const struct node_record *node)
{
    struct segment_view *view = sealer->view;
    struct row row = {.thread = node->thread, .flags = node->flags};
    const struct thread_copy *thread = threads_numbered(sealer, row.thread);

    if (row.flags & (NODE_CONTEXT | NODE_BASELINE) || (!thread && view->changing && !view->damaged))
        return;
    row.clock = thread;
    row.path = names_path(sealer, node->path);
    if (row.path == 0)
        return;
    view->damaged |= !thread && !view->partial;
    if (!thread || thread->state == THREAD_RETIRED)
        row.thread = SHARED_THREAD_NUMBER;

    /* Pairs with the release in set_baseline(). The baseline is read first, so that it cannot overtake the node. */
    uint32_t baseline_ref = atomic_load_explicit(&node->baseline, memory_order_acquire);
    const struct node_record *baseline = view_record(view, baseline_ref, RECORD_NODE);
    bool fresh = !thread || !thread->stale, nested = thread && !(row.flags & (NODE_ASYNC | NODE_PERIOD));
    struct sealed_node sealed = {.thread = row.thread, .path = row.path, .clock = thread};

    empty_tally(&sealer->tally);
    if (fresh && baseline)
        tally_read(&sealer->baseline, view, baseline_ref, baseline, NULL);
    if (fresh)
        tally_read(&sealer->tally, view, ref, node, thread);
    if (fresh && nested)
        seal_phases(sealer, node, row.path, thread);
    if (fresh && baseline)
        sealed.shared = split_off_baseline(sealer, &row);
    if (row.flags & NODE_ASYNC)
        add_async_balance(sealer, &row, node);
    else if (thread)
        add_open_span(sealer, &row, ref, node->depth, thread);
    sealed.own = write_row(sealer, row, &sealer->tally);
    sealed.open_self_ns = row.open_self_ns;
    sealed.open_until_ns = row.open_until_ns;
    if (nested && sealed.own.count + sealed.shared.count + row.open > 0)
        seal_bins(sealer, node, &sealed);
}

void seal_open_async(struct sealer *sealer)
{
    struct tally *nothing = &sealer->tally;

    empty_tally(nothing);
    for (uint32_t id = 1; id < BUFFER_COUNT(&sealer->paths, struct path_entry); id++) {
        const struct path_entry *path = &BUFFER_ITEMS(&sealer->paths, struct path_entry)[id];
        struct row row = {.thread = path->async_thread, .path = id, .flags = NODE_ASYNC, .open = path->async_balance};

        if (row.open == 0 || row.open > INT64_MAX)
            continue;
        row.open_ns = row.open * sealer->end_ns - path->async_begin_sum_ns;
        /* The count and the sum are two stores, and we may have come between them. */
        if (row.open_ns / row.open > since_start(sealer, sealer->end_ns))
            row.open_ns = 0;
        row.open_self_ns = row.open_ns;
        write_row(sealer, row, nothing);
    }
}
