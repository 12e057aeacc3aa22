/* Reads the records of misses, rings and kept spans. */
#include "format/span_code.h"
#include "profile/loader.h"
#include "segment/layout.h"
#include "text/hash.h"

/* Stored one higher, so that 0 is none. */
static uint64_t take_optional(struct cursor *record)
{
    return take_number(record) - 1;
}

void load_incident(struct loader *loader, struct cursor *record)
{
    struct profile *profile = loader->profile;
    struct profile_incident incident = {.serial = take_small(record, UINT64_C(1) << 32)};

    incident.thread = take_known(loader, &profile->thread_ids, record);
    incident.path = map_get(&profile->path_ids, pair_key(loader->process, take_small(record, UINT32_MAX)));

    const struct profile_site *reason = profile_local_site(profile, loader->process, take_small(record, UINT32_MAX));

    incident.reason = reason ? reason->name : NULL;
    incident.end_unix_ns = take_time(loader, record);
    incident.duration_ns = take_number(record);
    incident.deadline_ns = take_number(record);
    incident.tag = take_optional(record);
    incident.cpu_ns = take_optional(record);
    incident.waits = take_number(record);
    incident.preemptions = take_number(record);
    incident.faults = take_number(record);
    record->bad |= (incident.path == NO_INDEX) == !incident.reason;
    if (!record->bad)
        buffer_append(&profile->incidents, &incident, sizeof incident);
}

void load_ring(struct loader *loader, struct cursor *record)
{
    struct profile *profile = loader->profile;
    struct profile_process *process = &PROFILE_ITEMS(profile, processes, process)[loader->process];
    struct profile_ring ring = {.serial = take_small(record, UINT64_C(1) << 32)};
    uint64_t end_ns = 0;

    ring.thread = take_known(loader, &profile->thread_ids, record);
    ring.wrapped = take_number(record) != 0;
    ring.first_span = PROFILE_COUNT(profile, spans, span);
    ring.span_count = take_number(record);
    for (size_t index = 0; index < ring.span_count && !record->bad; index++) {
        uint32_t head = take_small(record, UINT32_MAX);
        struct profile_span span = {.async = head & RING_ASYNC, .open = head & RING_OPEN, .tag = NO_TAG};

        span.path = map_get(&profile->path_ids, pair_key(loader->process, head / RING_FLAG_VALUES));
        end_ns += unzigzag(take_number(record));
        span.end_unix_ns = process->life.start_unix_ns + end_ns;
        span.duration_ns = take_number(record);
        span.self_ns = subtract_or_zero(span.duration_ns, take_number(record));
        record->bad |= span.path == NO_INDEX;
        buffer_append(&profile->spans, &span, sizeof span);
    }
    if (record->bad)
        return;
    process->first_ring = process->ring_count++ ? process->first_ring : PROFILE_COUNT(profile, rings, ring);
    buffer_append(&profile->rings, &ring, sizeof ring);
}

static bool same_queue(const void *left, const void *right)
{
    const struct profile_queue *a = left, *b = right;

    return a->process_id == b->process_id && a->thread_number == b->thread_number;
}

static struct profile_queue *queue_of(struct profile *profile, uint64_t process_id, uint32_t thread_number)
{
    struct profile_queue wanted = {.process_id = process_id, .thread_number = thread_number};
    bool added;

    return intern(&profile->queue_ids, &profile->queues, &wanted, sizeof wanted, queue_hash(&wanted), same_queue,
                  &added);
}

void load_kept_counts(struct loader *loader, struct cursor *record)
{
    uint64_t process_id = profile_process_at(loader->profile, loader->process)->id;
    uint32_t thread_number = take_small(record, THREAD_LIMIT);
    uint64_t kept = take_number(record), dropped = take_number(record);
    struct profile_queue *queue = record->bad ? NULL : queue_of(loader->profile, process_id, thread_number);

    if (queue) {
        queue->kept = kept;
        queue->dropped = dropped;
    }
}

void count_trace(struct loader *loader, uint64_t process_id, struct cursor *record)
{
    struct trace_piece piece = take_trace_piece(record);
    struct profile_queue *queue = record->bad ? NULL : queue_of(loader->profile, process_id, piece.thread_number);

    if (!queue || piece.first_index + piece.count <= queue->next_index)
        return;
    queue->gaps += piece.first_index > queue->next_index;
    queue->present += piece.first_index + piece.count - GREATER(piece.first_index, queue->next_index);
    queue->next_index = piece.first_index + piece.count;
}
