#include "profile/trace.h"

#include "format/span_code.h"

struct place {
    uint64_t next_index, last_unix_ns;
};

struct walk {
    const struct profile *profile;
    const struct trace_visitor *visitor; /* or NULL, with the next two in its place */
    void (*see_bytes)(void *context, const struct trace_bytes *kept);
    void *context;
    struct place *places; /* for each queue */
    uint64_t entries;
    bool damaged;
};

uint64_t trace_lost(const struct profile *profile, const struct profile_queue *queue)
{
    uint32_t process = map_get(&profile->process_ids, queue->process_id);

    /* What a running process has yet to drain is not lost. */
    if (process != NO_INDEX && profile_process_at(profile, process)->life.ending == ENDING_RUNNING)
        return queue->dropped;
    return GREATER(queue->kept, queue->next_index) - queue->present;
}

/* Returns false for a queue whose process has no snapshot, and so no names. */
static bool find_source(const struct profile *profile, uint32_t index, struct trace_source *source)
{
    const struct profile_queue *queue = &PROFILE_ITEMS(profile, queues, queue)[index];

    *source = (struct trace_source){.queue = index, .process = map_get(&profile->process_ids, queue->process_id)};
    source->thread = map_get(&profile->thread_ids, pair_key(source->process, queue->thread_number));
    if (source->thread == NO_INDEX)
        source->thread = map_get(&profile->thread_ids, pair_key(source->process, SHARED_THREAD_NUMBER));
    return source->thread != NO_INDEX;
}

static uint32_t find_queue(const struct profile *profile, struct profile_queue wanted)
{
    uint32_t index;

    for (uint64_t hash = queue_hash(&wanted); (index = map_get(&profile->queue_ids, hash)) != NO_INDEX; hash++) {
        const struct profile_queue *queue = &PROFILE_ITEMS(profile, queues, queue)[index];

        if (queue->process_id == wanted.process_id && queue->thread_number == wanted.thread_number)
            break;
    }
    return index;
}

/* An entry that is newer than its process's snapshot may have no name yet, and is passed over. */
static void visit(const struct walk *walk, const struct trace_source *source, const struct kept_span *kept,
                  uint64_t unix_ns, const char *bytes)
{
    const struct trace_visitor *visitor = walk->visitor;

    if (kept->sort == KEPT_BYTES && walk->see_bytes) {
        const struct profile_site *site = profile_local_site(walk->profile, source->process, kept->path);

        if (site)
            walk->see_bytes(walk->context, &(struct trace_bytes){site, source->process, unix_ns, bytes, kept->tag});
    }
    if (kept->sort == KEPT_BYTES || !visitor)
        return;
    if (kept->sort == KEPT_MARK || kept->sort == KEPT_GAUGE) {
        struct trace_event event = {profile_local_site(walk->profile, source->process, kept->path),
                                    kept->sort == KEPT_MARK ? SERIES_MARK : SERIES_GAUGE, unix_ns,
                                    bits_double(kept->tag)};

        if (event.site)
            visitor->event(visitor->context, source, &event);
        return;
    }
    struct profile_span span = {
        .path = map_get(&walk->profile->path_ids, pair_key(source->process, kept->path)),
        .async = kept->sort == KEPT_ASYNC,
        .end_unix_ns = unix_ns,
        .duration_ns = kept->duration_ns,
        .tag = kept->tag,
    };

    if (span.path != NO_INDEX)
        visitor->span(visitor->context, source, &span);
}

static void walk_record(struct walk *walk, uint64_t process_id, struct cursor *record)
{
    struct trace_piece piece = take_trace_piece(record);
    uint32_t queue = find_queue(walk->profile,
                                (struct profile_queue){.process_id = process_id, .thread_number = piece.thread_number});
    struct span_coder coder = {0};
    struct trace_source source;

    if (record->bad || queue == NO_INDEX || !find_source(walk->profile, queue, &source))
        return;

    struct place *place = &walk->places[queue];
    uint64_t start_unix_ns = profile_process_at(walk->profile, source.process)->life.start_unix_ns;

    if (walk->visitor && piece.first_index > place->next_index)
        walk->visitor->gap(walk->visitor->context, &source, GREATER(place->last_unix_ns, start_unix_ns),
                           piece.first_index - place->next_index);
    for (uint64_t index = piece.first_index; index < piece.first_index + piece.count; index++) {
        struct kept_span kept = span_decode(&coder, record);
        const char *bytes = record->next;

        if (record->bad) {
            walk->damaged = true;
            return;
        }
        record->next += kept.sort == KEPT_BYTES ? kept.tag : 0;
        if (index >= place->next_index) {
            *place = (struct place){index + 1, start_unix_ns + kept.end_ns};
            walk->entries++;
            visit(walk, &source, &kept, place->last_unix_ns, bytes);
        }
    }
}

static bool walk_image(struct walk *walk, const struct profile_image *image)
{
    struct reader reader;
    struct chunk chunk;

    reader_open(&reader, image->bytes.bytes, image->bytes.length);
    reader.mapped = image->mapped;
    while (reader_next(&reader, &chunk)) {
        for (struct cursor record; chunk.type == CHUNK_TRACE && take_record(&chunk.records, &record);)
            walk_record(walk, chunk.id, &record);
        if (walk->visitor && !walk->visitor->progress(walk->visitor->context, walk->entries))
            return false;
    }
    return true;
}

static void visit_last_gaps(const struct walk *walk)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(walk->profile, queues, queue); index++) {
        const struct profile_queue *queue = &PROFILE_ITEMS(walk->profile, queues, queue)[index];
        uint64_t lost = subtract_or_zero(trace_lost(walk->profile, queue), queue->next_index - queue->present);
        struct trace_source source;

        if (lost > 0 && find_source(walk->profile, index, &source))
            walk->visitor->gap(walk->visitor->context, &source,
                               GREATER(walk->places[index].last_unix_ns,
                                       profile_process_at(walk->profile, source.process)->life.start_unix_ns),
                               lost);
    }
}

static int walk_all(struct walk walk)
{
    const struct profile *profile = walk.profile;
    struct buffer places = {0};
    bool wanted = profile->queues.length > 0;

    walk.places = buffer_grow(&places, PROFILE_COUNT(profile, queues, queue) * sizeof *walk.places);
    if (!walk.places)
        return -ENOMEM;
    for (size_t index = 0; wanted && index < PROFILE_COUNT(profile, images, image); index++)
        wanted = walk_image(&walk, &PROFILE_ITEMS(profile, images, image)[index]);
    if (wanted && walk.visitor)
        visit_last_gaps(&walk);
    buffer_free(&places);
    return walk.damaged ? -EBADMSG : 0;
}

int trace_walk(const struct profile *profile, const struct trace_visitor *visitor)
{
    return walk_all((struct walk){.profile = profile, .visitor = visitor});
}

int trace_walk_bytes(const struct profile *profile, void (*see)(void *context, const struct trace_bytes *kept),
                     void *context)
{
    return walk_all((struct walk){.profile = profile, .see_bytes = see, .context = context});
}
