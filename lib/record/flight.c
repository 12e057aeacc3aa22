#include "record/flight.h"

#include "record/events.h"
#include "record/publish.h"
#include "record/steps.h"

#define ADMIT_ATTEMPTS 4

/* Misses have the first slots, and triggers as many after them. */
static uint32_t slots_in_use(void)
{
    return 2 * recorder_settings.misses;
}

static uint32_t serial_in(uint32_t slot)
{
    return INCIDENT_SERIAL(peek(process_control()->incidents[slot]));
}

void flight_start(struct thread *thread)
{
    for (uint32_t slot = 0; slot < slots_in_use(); slot++)
        thread->frozen[slot].serial = serial_in(slot);
}

/* Relaxed: it only hands out distinct numbers. */
static uint32_t next_serial(void)
{
    return (uint32_t)(atomic_fetch_add_explicit(&this_process->serials, 1, memory_order_relaxed) % UINT32_MAX) + 1;
}

bool flight_admit_miss(struct incident *incident)
{
    _Atomic uint64_t *table = process_control()->incidents;
    /* How many times its deadline it took, with 16 bits after the point. */
    uint128 ratio = ((uint128)incident->ticks << 16) / GREATER(incident->node->deadline_ticks, 1);
    uint64_t severity = (uint64_t)LESSER(ratio, UINT32_MAX);

    for (int attempt = 0; attempt < ADMIT_ATTEMPTS; attempt++) {
        uint64_t mildest = UINT64_MAX;

        for (uint32_t slot = 0; slot < recorder_settings.misses; slot++) {
            uint64_t held = peek(table[slot]);

            incident->slot = held < mildest ? slot : incident->slot;
            mildest = LESSER(held, mildest);
        }
        if (severity <= mildest >> 32)
            return false;
        incident->serial = next_serial();
        /* The exchange only picks who gets the slot; process_summon() publishes it. */
        if (atomic_compare_exchange_strong(&table[incident->slot], &mildest, severity << 32 | incident->serial))
            return true;
    }
    return false;
}

static void copy_span(struct finished_span *to, const struct finished_span *from)
{
    poke(to->node, own(from->node));
    poke(to->end_ticks, own(from->end_ticks));
    poke(to->ticks, own(from->ticks));
    poke(to->self_ticks, own(from->self_ticks));
}

static void copy_spans(struct freeze_record *freeze, const struct thread *thread)
{
    const struct thread_record *record = thread->record;
    uint32_t depth = thread_depth(thread), frames = LESSER(depth, FROZEN_FRAMES);

    for (size_t index = 0; index < RING_ENTRIES; index++)
        copy_span(&freeze->ring[index], &record->ring[index]);
    for (size_t index = 0; index < LONG_SPANS; index++)
        copy_span(&freeze->long_spans[index], &thread->long_spans[index]);
    for (uint32_t index = 0; index < frames; index++) {
        const struct open_span *open = &record->stack[depth - frames + 1 + index];

        poke(freeze->frames[index].node, own(open->node));
        poke(freeze->frames[index].begin_ticks, own(open->begin_ticks));
    }
    poke(freeze->frame_count, frames);
    poke(freeze->finished, POSITION_FINISHED(own(record->position)));
}

static void copy_cause(struct freeze_record *freeze, const struct incident *incident)
{
    poke(freeze->node, incident->node ? incident->node->ref : 0);
    poke(freeze->reason_site, incident->reason_site);
    poke(freeze->end_ticks, incident->end_ticks);
    poke(freeze->ticks, incident->ticks);
    poke(freeze->deadline_ns, incident->node ? peek(incident->node->path->site->deadline_ns) : 0);
    poke(freeze->tag, incident->tag);
    poke(freeze->cpu_ns, incident->cpu_ns);
    poke(freeze->waits, incident->waits);
    poke(freeze->preemptions, incident->preemptions);
    poke(freeze->faults, incident->faults);
}

static void freeze_ring(struct thread *thread, const struct incident *incident)
{
    struct frozen *frozen = &thread->frozen[incident->slot];
    uint64_t now_ticks = step_read_clock(thread, false);

    frozen->serial = incident->serial;
    if (!frozen->record && (frozen->record = thread_take_record(thread, sizeof *frozen->record, NULL))) {
        frozen->record->thread = thread->number;
        record_publish(&frozen->record->record, RECORD_FREEZE);
    }
    struct freeze_record *freeze = frozen->record;

    if (!freeze)
        return;
    poke(freeze->serial, 0);
    store_fence(); /* both with the load_fence()s in seal_freeze() */
    copy_cause(freeze, incident);
    copy_spans(freeze, thread);
    poke(freeze->frozen_ticks, now_ticks);
    poke(freeze->paired_ticks, thread->reviewed.ticks);
    poke(freeze->paired_ns, thread->reviewed.ns);
    poke(freeze->thread_start_ns, own(thread->record->start_ns));
    store_fence();
    poke(freeze->serial, incident->serial);
}

void flight_record(struct thread *thread, const struct incident *incident)
{
    process_summon();
    freeze_ring(thread, incident);
}

void flight_catch_up(struct thread *thread)
{
    for (uint32_t slot = 0; slot < slots_in_use(); slot++) {
        struct incident incident = {.slot = slot, .serial = serial_in(slot)};

        if (incident.serial != 0 && incident.serial != thread->frozen[slot].serial)
            freeze_ring(thread, &incident);
    }
}

/* When the outermost span that has a deadline began. On a thread with none, all that is past counts as over. */
static uint64_t deadline_begin_ticks(const struct thread *thread)
{
    for (const struct frame *frame = thread->stack + 1; frame <= thread->top; frame++)
        if (frame->token != TOKEN_UNTIMED && frame->node->deadline_ticks != UINT64_MAX)
            return peek(frame->open->begin_ticks);
    return UINT64_MAX;
}

void flight_note_long_span(struct thread *thread)
{
    const struct finished_span *latest = step_latest(thread->record, own(thread->record->position));
    struct finished_span *oldest = thread->long_spans, *shortest = thread->long_spans;

    for (struct finished_span *span = thread->long_spans; span < thread->long_spans + LONG_SPANS; span++) {
        oldest = own(span->end_ticks) < own(oldest->end_ticks) ? span : oldest;
        shortest = own(span->self_ticks) < own(shortest->self_ticks) ? span : shortest;
    }
    if (own(oldest->end_ticks) <= deadline_begin_ticks(thread))
        copy_span(oldest, latest);
    else if (own(shortest->self_ticks) < own(latest->self_ticks))
        copy_span(shortest, latest);
}

void flight_trigger(const char *reason)
{
    KEEP_ERRNO;

    events_mark(reason);

    struct thread *thread = thread_enter();
    struct lapse_site *site = site_named(reason);

    if (!thread)
        return;
    if (!thread->paused && recorder_settings.misses > 0 && site_publish(thread, site)) {
        /* Relaxed: it only takes the slots in turn. */
        uint32_t turn = atomic_fetch_add_explicit(&this_process->triggers, 1, memory_order_relaxed);
        struct incident incident = {
            .slot = recorder_settings.misses + turn % recorder_settings.misses,
            .serial = next_serial(),
            .reason_site = site->id,
            .end_ticks = step_read_clock(thread, false),
            .tag = thread_tag(thread, 1),
            .cpu_ns = UNKNOWN_CPU,
        };

        poke(process_control()->incidents[incident.slot], incident.serial);
        flight_record(thread, &incident);
    }
    thread_leave(thread);
}
