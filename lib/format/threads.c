/* Sealing threads and the spans that they have open. */
#include "format/sealer.h"

static struct frame_copy *frames_of(const struct sealer *sealer, const struct thread_copy *thread)
{
    return thread->depth ? BUFFER_ITEMS(&sealer->frames, struct frame_copy) + thread->first_frame : NULL;
}

/* The fences pair with those in step_open() and step_log(). Returns the position after the copy. */
static uint64_t copy_stack(struct sealer *sealer, struct thread_copy *thread, uint64_t position)
{
    const struct thread_record *record = thread->record;
    const struct finished_span *latest = &record->ring[POSITION_FINISHED(position) % RING_ENTRIES];

    load_fence();
    sealer->frames.length = thread->first_frame * sizeof(struct frame_copy);
    thread->finished = POSITION_FINISHED(position);
    thread->latest_node = peek(latest->node);
    thread->latest_ticks = peek(latest->ticks);
    thread->latest_self_ticks = peek(latest->self_ticks);
    thread->latest_end_ticks = peek(latest->end_ticks);
    thread->depth = POSITION_DEPTH(position);
    if (thread->depth >= STACK_FRAMES || !buffer_grow(&sealer->frames, thread->depth * sizeof(struct frame_copy))) {
        sealer->view->damaged = true;
        thread->depth = 0;
    }
    for (uint32_t depth = 1; depth <= thread->depth; depth++) {
        const struct open_span *open = &record->stack[depth];

        frames_of(sealer, thread)[depth - 1] = (struct frame_copy){
            .node = peek(open->node), .begin_ticks = peek(open->begin_ticks), .child_ticks = peek(open->child_ticks)};
    }
    load_fence();
    return peek(record->position);
}

void threads_add(struct sealer *sealer, const struct thread_record *record)
{
    uint32_t number = record->number;
    struct thread_copy *thread =
        number > 0 && number < THREAD_LIMIT ? array_slot(&sealer->threads, number, sizeof *thread) : NULL;

    if (!thread || thread->record) {
        sealer->view->damaged = true;
        return;
    }
    thread->record = record;
    thread->first_frame = BUFFER_COUNT(&sealer->frames, struct frame_copy);
    thread->state = peek(record->state);
    thread->bin_edge = peek(record->bin_edge);
    thread->phase_site = (uint32_t)peek(record->phase_site);
    thread->stale = peek(record->reset_ns) < sealer->view->control.reset_ns;
    load_fence(); /* with the store_fence() before each change of these, in lib/record */
    if (thread->state > THREAD_RETIRED) {
        sealer->view->damaged = true;
        thread->state = THREAD_LIVE;
    }
    thread->paired_ticks = peek(record->paired_ticks);
    thread->paired_ns = peek(record->paired_ns);
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint64_t before = peek(record->position), after = copy_stack(sealer, thread, before);

        if (before == after)
            return;
        if (POSITION_FINISHED(after) - thread->finished >= 2)
            thread->latest_node = 0; /* folded by now, and the ring may have come round */
    }
}

const struct thread_copy *threads_numbered(const struct sealer *sealer, uint32_t number)
{
    const struct thread_copy *threads = BUFFER_ITEMS(&sealer->threads, struct thread_copy);

    return number < BUFFER_COUNT(&sealer->threads, struct thread_copy) && threads[number].record ? &threads[number]
                                                                                                 : NULL;
}

static uint64_t ns_at(const struct sealer *sealer, const struct thread_copy *thread, uint64_t ticks)
{
    return ns_at_ticks(ticks, thread->paired_ticks, thread->paired_ns, sealer->view->rate);
}

static void take_stamp(struct sealer *sealer, uint64_t stamp_ns, uint64_t now_ns)
{
    /* A stamp in the future comes from a counter that jumped, or from a scribble. */
    if (stamp_ns <= now_ns)
        sealer->end_ns = GREATER(sealer->end_ns, stamp_ns);
}

static void take_stamps(struct sealer *sealer, const struct thread_copy *thread, uint64_t now_ns)
{
    const struct thread_record *record = thread->record;
    const struct node_record *latest = view_record(sealer->view, thread->latest_node, RECORD_NODE);

    take_stamp(sealer, peek(record->stamp_ns), now_ns);
    take_stamp(sealer, peek(record->end_ns), now_ns);
    take_stamp(sealer, thread->paired_ns, now_ns);
    if (latest && !(latest->flags & NODE_ASYNC))
        take_stamp(sealer, ns_at(sealer, thread, thread->latest_end_ticks), now_ns);
    for (uint32_t depth = 0; depth < thread->depth; depth++)
        if (frames_of(sealer, thread)[depth].begin_ticks)
            take_stamp(sealer, ns_at(sealer, thread, frames_of(sealer, thread)[depth].begin_ticks), now_ns);
}

void threads_find_end(struct sealer *sealer)
{
    struct segment_identity *identity = &sealer->view->identity;
    uint64_t now_ns = clock_now_ns(), first_ns = now_ns;

    for (size_t number = 1; number < BUFFER_COUNT(&sealer->threads, struct thread_copy); number++) {
        const struct thread_copy *thread = &BUFFER_ITEMS(&sealer->threads, struct thread_copy)[number];

        if (thread->record) {
            take_stamps(sealer, thread, now_ns);
            first_ns = LESSER(first_ns, peek(thread->record->start_ns));
        }
    }
    if (identity->start_ns == 0) { /* the header was lost */
        identity->start_ns = first_ns;
        identity->start_unix_ns = subtract_or_zero(clock_unix_ns(), now_ns - first_ns);
    }
}

/* Works from the innermost frame out, since a frame's own time is what the ones inside it leave. */
static uint32_t time_open_spans(struct sealer *sealer, const struct thread_copy *thread)
{
    uint64_t inner_ns = 0, until_ns = since_start(sealer, sealer->end_ns);
    uint32_t timed_frames = 0;
    /* The innermost span has yet to lose the pauses since its thread's last call. */
    uint64_t paused_ns = subtract_or_zero(sealer->view->control.paused_ns, peek(thread->record->paused_ns));

    for (uint32_t depth = thread->depth; depth > 0; depth--) {
        struct frame_copy *frame = &frames_of(sealer, thread)[depth - 1];
        const struct node_record *node = view_record(sealer->view, frame->node, RECORD_NODE);

        inner_ns += ticks_to_ns(frame->child_ticks, sealer->view->rate);
        if (!node || frame->begin_ticks == 0)
            continue;
        frame->path = names_path(sealer, node->path);
        frame->open_ns =
            since_start(sealer, sealer->end_ns) - since_start(sealer, ns_at(sealer, thread, frame->begin_ticks));
        frame->self_ns = subtract_or_zero(subtract_or_zero(frame->open_ns, inner_ns), paused_ns);
        paused_ns = 0;
        frame->until_ns = until_ns;
        until_ns = since_start(sealer, sealer->end_ns) - frame->open_ns;
        inner_ns = frame->open_ns;
        timed_frames += frame->path != 0;
    }
    return timed_frames;
}

static void write_thread(struct sealer *sealer, uint32_t number, const struct thread_copy *thread,
                         uint32_t timed_frames)
{
    const struct thread_record *record = thread->record;
    struct writer *writer = &sealer->writer;
    char name[sizeof record->given_name];
    uint64_t start_ns = since_start(sealer, peek(record->start_ns));
    uint64_t end_ns = since_start(sealer, thread->state == THREAD_LIVE ? sealer->end_ns : peek(record->end_ns));

    words_load(record->given_name, COUNT_OF(record->given_name), name);
    if (!name[0])
        words_load(record->system_name, COUNT_OF(record->system_name), name);
    writer_record(writer, CHUNK_THREADS);
    put_number(writer, number);
    put_number(writer, peek(record->thread_id) % INT32_MAX);
    put_text(writer, name);
    put_number(writer, 1);
    put_number(writer, start_ns);
    put_number(writer, GREATER(start_ns, end_ns));
    put_number(writer, timed_frames);
    for (uint32_t depth = 0; depth < thread->depth; depth++) {
        const struct frame_copy *frame = &frames_of(sealer, thread)[depth];

        if (frame->path) {
            put_number(writer, frame->path);
            put_number(writer, frame->open_ns);
        }
    }
}

static void write_shared_thread(struct sealer *sealer, uint64_t threads)
{
    struct writer *writer = &sealer->writer;

    writer_record(writer, CHUNK_THREADS);
    put_number(writer, SHARED_THREAD_NUMBER);
    put_number(writer, 0);
    put_text(writer, "(ended threads)");
    put_number(writer, threads);
    put_number(writer, 0);
    put_number(writer, since_start(sealer, sealer->end_ns));
    put_number(writer, 0);
}

static void write_kept_counts(struct writer *writer, uint32_t number, const struct thread_record *record)
{
    if (peek(record->kept) == 0)
        return;
    writer_record(writer, CHUNK_KEPT);
    put_number(writer, number);
    put_number(writer, peek(record->kept));
    put_number(writer, peek(record->kept_dropped));
}

void threads_write(struct sealer *sealer)
{
    uint64_t sharing = 0;

    for (uint32_t number = 1; number < BUFFER_COUNT(&sealer->threads, struct thread_copy); number++) {
        const struct thread_copy *thread = &BUFFER_ITEMS(&sealer->threads, struct thread_copy)[number];

        if (!thread->record)
            continue;

        uint32_t timed_frames = time_open_spans(sealer, thread);

        sharing += peek(thread->record->earlier_threads) + (thread->state == THREAD_RETIRED);
        sealer->live_threads += thread->state == THREAD_LIVE && peek(thread->record->thread_id) != thread_system_id();
        if (thread->state != THREAD_RETIRED)
            write_thread(sealer, number, thread, timed_frames);
    }
    write_shared_thread(sealer, sharing);
    for (uint32_t number = 1; number < BUFFER_COUNT(&sealer->threads, struct thread_copy); number++)
        if (threads_numbered(sealer, number) && threads_numbered(sealer, number)->state != THREAD_RETIRED)
            seal_latest_spans(sealer, number, threads_numbered(sealer, number));
    for (uint32_t number = 1; number < BUFFER_COUNT(&sealer->threads, struct thread_copy); number++)
        if (threads_numbered(sealer, number))
            write_kept_counts(&sealer->writer, number, threads_numbered(sealer, number)->record);
}
