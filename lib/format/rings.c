/* Sealing each thread's latest spans, and the misses and triggers that froze earlier ones. */
#include "format/sealer.h"
#include "format/span_code.h"

struct ring_span {
    uint32_t path, flags;
    uint64_t end_ns, duration_ns, self_ns;
};

/* One ring on its way to the file. Its spans gather in the sealer's scratch. */
struct ring {
    struct sealer *sealer;
    uint64_t paired_ticks, paired_ns;
    uint64_t thread_start_ns; /* what ended before this was an earlier thread's */
    bool wrapped;
};

static void add_span(const struct ring *ring, uint64_t node_ref, uint64_t end, uint64_t length, uint64_t self,
                     uint32_t flags)
{
    struct sealer *sealer = ring->sealer;
    const struct node_record *node = view_record(sealer->view, node_ref, RECORD_NODE);
    struct ring_span span = {.flags = flags | RING_ASYNC, .end_ns = end, .duration_ns = length, .self_ns = length};

    if (!node || node->flags & (NODE_CONTEXT | NODE_PERIOD) || !(span.path = names_path(sealer, node->path)))
        return;
    if (!(node->flags & NODE_ASYNC)) {
        span.flags = flags;
        span.end_ns = ns_at_ticks(end, ring->paired_ticks, ring->paired_ns, sealer->view->rate);
        span.duration_ns = ticks_to_ns(length, sealer->view->rate);
        span.self_ns = ticks_to_ns(LESSER(self, length), sealer->view->rate);
        if (span.end_ns < ring->thread_start_ns)
            return;
    }
    span.end_ns = subtract_or_zero(span.end_ns, sealer->view->identity.start_ns);
    buffer_append(&sealer->buckets, &span, sizeof span);
}

static void add_finished(const struct ring *ring, const struct finished_span *span)
{
    add_span(ring, peek(span->node), peek(span->end_ticks), peek(span->ticks), peek(span->self_ticks), 0);
}

/* The entry after the newest may be half written. */
static uint64_t first_whole(uint64_t finished)
{
    return subtract_or_zero(finished, RING_ENTRIES - 1) + 1;
}

static void write_ring(const struct ring *ring, uint32_t serial, uint32_t thread)
{
    struct writer *writer = &ring->sealer->writer;
    const struct buffer *spans = &ring->sealer->buckets;
    uint64_t previous_ns = 0;

    if (spans->length == 0)
        return;
    writer_record(writer, CHUNK_RINGS);
    put_number(writer, serial);
    put_number(writer, thread);
    put_number(writer, ring->wrapped);
    put_number(writer, BUFFER_COUNT(spans, struct ring_span));
    for (size_t index = 0; index < BUFFER_COUNT(spans, struct ring_span); index++) {
        const struct ring_span *span = &BUFFER_ITEMS(spans, struct ring_span)[index];

        put_number(writer, (uint64_t)span->path * RING_FLAG_VALUES + span->flags);
        put_number(writer, zigzag(span->end_ns - previous_ns));
        put_number(writer, span->duration_ns);
        put_number(writer, span->duration_ns - span->self_ns);
        previous_ns = span->end_ns;
    }
}

void seal_latest_spans(struct sealer *sealer, uint32_t number, const struct thread_copy *thread)
{
    const struct thread_record *record = thread->record;
    struct ring ring = {sealer, thread->paired_ticks, thread->paired_ns, peek(record->start_ns), false};
    struct finished_span *copy = sealer->ring;
    uint64_t last = POSITION_FINISHED(peek(record->position));

    load_fence(); /* both with the store_fence() in step_log() */
    for (size_t index = 0; index < RING_ENTRIES; index++) {
        poke(copy[index].node, peek(record->ring[index].node));
        poke(copy[index].end_ticks, peek(record->ring[index].end_ticks));
        poke(copy[index].ticks, peek(record->ring[index].ticks));
        poke(copy[index].self_ticks, peek(record->ring[index].self_ticks));
    }
    load_fence();

    uint64_t latest = POSITION_FINISHED(peek(record->position)), first = first_whole(GREATER(latest, last));

    sealer->buckets.length = 0;
    ring.wrapped = first > 1;
    for (uint64_t index = first; index <= last; index++)
        add_finished(&ring, &copy[index % RING_ENTRIES]);
    write_ring(&ring, 0, number);
}

/* A long span may also be in the ring still. */
static bool is_in_ring(const struct freeze_record *freeze, uint64_t finished, const struct finished_span *span)
{
    for (uint64_t index = first_whole(finished); index <= finished; index++) {
        const struct finished_span *entry = &freeze->ring[index % RING_ENTRIES];

        if (peek(entry->end_ticks) == peek(span->end_ticks) && peek(entry->node) == peek(span->node))
            return true;
    }
    return false;
}

static int by_end(const void *left, const void *right)
{
    const struct ring_span *a = left, *b = right;

    return a->end_ns != b->end_ns ? ORDER_OF(a->end_ns, b->end_ns) : ORDER_OF(b->path, a->path);
}

static void gather_frozen(struct ring *ring, const struct freeze_record *freeze)
{
    uint64_t finished = POSITION_FINISHED(peek(freeze->finished) << DEPTH_BITS),
             frozen_ticks = peek(freeze->frozen_ticks);
    uint64_t frames = peek(freeze->frame_count);

    ring->sealer->buckets.length = 0;
    ring->wrapped = first_whole(finished) > 1;
    for (size_t index = 0; index < LONG_SPANS; index++)
        if (!is_in_ring(freeze, finished, &freeze->long_spans[index]))
            add_finished(ring, &freeze->long_spans[index]);
    buffer_sort_in_place(&ring->sealer->buckets, sizeof(struct ring_span), by_end);
    for (uint64_t index = first_whole(finished); index <= finished; index++)
        add_finished(ring, &freeze->ring[index % RING_ENTRIES]);
    for (uint64_t index = LESSER(frames, FROZEN_FRAMES); index-- > 0;) {
        uint64_t begin_ticks = peek(freeze->frames[index].begin_ticks);

        if (begin_ticks != 0 && begin_ticks <= frozen_ticks)
            add_span(ring, peek(freeze->frames[index].node), frozen_ticks, frozen_ticks - begin_ticks, 0, RING_OPEN);
    }
}

#define CAUSE_FIELDS 10

/* Gives the fields of a CHUNK_MISSES record after its first two. False on a thread that only looked on. */
static bool read_cause(const struct ring *ring, const struct freeze_record *freeze, uint64_t fields[CAUSE_FIELDS])
{
    struct sealer *sealer = ring->sealer;
    const struct node_record *node = view_record(sealer->view, peek(freeze->node), RECORD_NODE);
    uint32_t reason = (uint32_t)peek(freeze->reason_site);
    bool in_ns = node && node->flags & NODE_ASYNC;
    uint64_t end = peek(freeze->end_ticks), rate = sealer->view->rate;
    uint64_t end_ns = in_ns ? end : ns_at_ticks(end, ring->paired_ticks, ring->paired_ns, rate);
    const uint64_t values[CAUSE_FIELDS] = {
        node ? names_path(sealer, node->path) : 0,
        !node && names_have_site(sealer, reason) ? reason : 0,
        subtract_or_zero(end_ns, sealer->view->identity.start_ns),
        ticks_to_ns(peek(freeze->ticks), in_ns ? RATE_ONE : rate),
        peek(freeze->deadline_ns),
        peek(freeze->tag) + 1,
        peek(freeze->cpu_ns) + 1,
        peek(freeze->waits),
        peek(freeze->preemptions),
        peek(freeze->faults),
    };

    __builtin_memcpy(fields, values, sizeof values);
    return values[0] != 0 || values[1] != 0;
}

static bool is_current(const struct segment_view *view, uint64_t serial)
{
    for (size_t slot = 0; slot < COUNT_OF(view->incidents); slot++)
        if (serial != 0 && view->incidents[slot] == serial)
            return true;
    return false;
}

void seal_freeze(struct sealer *sealer, const struct freeze_record *freeze)
{
    const struct thread_copy *thread = threads_numbered(sealer, freeze->thread);
    uint64_t serial = peek(freeze->serial), cause[CAUSE_FIELDS];

    load_fence(); /* both with the store_fence()s in freeze_ring() */
    if (!thread || !is_current(sealer->view, serial))
        return;

    struct ring ring = {sealer, peek(freeze->paired_ticks), peek(freeze->paired_ns), peek(freeze->thread_start_ns),
                        false};
    bool has_row = thread->state != THREAD_RETIRED && ring.thread_start_ns == peek(thread->record->start_ns);
    uint32_t number = has_row ? freeze->thread : SHARED_THREAD_NUMBER;
    bool has_cause = read_cause(&ring, freeze, cause);

    gather_frozen(&ring, freeze);
    load_fence();
    if (peek(freeze->serial) != serial)
        return;
    if (has_cause) {
        writer_record(&sealer->writer, CHUNK_MISSES);
        put_number(&sealer->writer, serial);
        put_number(&sealer->writer, number);
        put_numbers(&sealer->writer, cause, CAUSE_FIELDS);
    }
    if (has_row || has_cause)
        write_ring(&ring, (uint32_t)serial, number);
}
