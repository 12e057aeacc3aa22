#include "export/timeline.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "export/tracks.h"
#include "profile/misses.h"
#include "report/units.h"

/* Fewer are written too soon for anyone to wonder. */
#define PROGRESS_FROM_ENTRIES 2000000

struct timeline {
    struct tracks tracks;
    const struct profile *profile;
    struct stage *stages;    /* for each process */
    struct strand *strands;  /* for each queue of kept spans */
    struct map kept_threads; /* the queue of each thread that has one */
    struct map kept_events;  /* by process and name */
    uint64_t percent_shown;
};

static struct strand *strand_of(struct timeline *timeline, const struct trace_source *source)
{
    struct strand *strand = &timeline->strands[source->queue];

    if (!strand->stage) {
        strand->stage = &timeline->stages[source->process];
        strand->thread = source->thread;
        map_set(&timeline->kept_threads, source->thread, source->queue);
    }
    return strand;
}

static uint64_t event_key(uint32_t process, const char *name)
{
    return hash_mix(hash_text(name), process);
}

static void on_span(void *context, const struct trace_source *source, const struct profile_span *span)
{
    struct timeline *timeline = context;

    tracks_add_span(&timeline->tracks, strand_of(timeline, source), span);
}

static void on_event(void *context, const struct trace_source *source, const struct trace_event *event)
{
    struct timeline *timeline = context;

    map_set(&timeline->kept_events, event_key(source->process, event->site->name), 0);
    tracks_add_event(&timeline->tracks, &timeline->stages[source->process], event);
}

static void on_gap(void *context, const struct trace_source *source, uint64_t unix_ns, uint64_t lost)
{
    struct timeline *timeline = context;
    char text[160];

    snprintf(text, sizeof text, "gap: %s lost", say_count(lost).text);
    tracks_add_notice(&timeline->tracks, strand_of(timeline, source), unix_ns, text);
}

static bool on_progress(void *context, uint64_t done)
{
    struct timeline *timeline = context;
    uint64_t all = timeline->tracks.job->summary.kept, percent = all >= PROGRESS_FROM_ENTRIES ? done * 100 / all : 0;

    if (percent > timeline->percent_shown && isatty(STDERR_FILENO)) {
        fprintf(stderr, "lapse: exporting, %u%%%c", (unsigned)percent, percent == 100 ? '\n' : '\r');
        timeline->percent_shown = percent;
    } else if (percent / 10 > timeline->percent_shown / 10) {
        cli_say("exporting, %u%%", (unsigned)percent);
        timeline->percent_shown = percent;
    }
    return !timeline->tracks.sink.error;
}

static void add_ring(struct timeline *timeline, struct strand *strand, const struct profile_ring *ring,
                     uint64_t until_unix_ns)
{
    for (size_t index = 0; ring && index < ring->span_count; index++) {
        const struct profile_span *span = &PROFILE_ITEMS(timeline->profile, spans, span)[ring->first_span + index];

        if (span_begin_unix_ns(span) <= until_unix_ns)
            tracks_add_span(&timeline->tracks, strand, span);
    }
}

static void add_open_spans(struct timeline *timeline, struct strand *strand)
{
    const struct profile_thread *thread = profile_thread_at(timeline->profile, strand->thread);
    const struct life *life = &profile_process_at(timeline->profile, thread->process)->life;

    for (size_t depth = thread->frame_count; depth-- > 0;) {
        const struct profile_frame *frame =
            &PROFILE_ITEMS(timeline->profile, frames, frame)[thread->first_frame + depth];

        tracks_add_span(&timeline->tracks, strand,
                        &(struct profile_span){.path = frame->path,
                                               .open = true,
                                               .end_unix_ns = life->start_unix_ns + life->wall_ns,
                                               .duration_ns = frame->open_ns,
                                               .tag = NO_TAG});
    }
}

static bool adds_to_trace(const struct timeline *timeline, const struct profile_ring *ring, uint32_t queue)
{
    const struct profile *profile = timeline->profile;
    const struct profile_queue *counts = &PROFILE_ITEMS(profile, queues, queue)[queue];
    bool adds = counts->kept > counts->next_index;

    for (size_t index = 0; ring && index < ring->span_count; index++) {
        uint32_t path = PROFILE_ITEMS(profile, spans, span)[ring->first_span + index].path;

        adds |= !(profile_site_at(profile, profile_path_at(profile, path)->site)->flags & LAPSE_KEEP);
    }
    return adds;
}

/* Beside kept spans, the latest ones get a track of their own, since some are the same. */
static void add_thread_end(struct timeline *timeline, uint32_t thread)
{
    const struct profile_ring *ring = latest_ring(timeline->profile, thread);
    uint32_t queue = map_get(&timeline->kept_threads, thread);
    struct strand latest = {.stage = &timeline->stages[profile_thread_at(timeline->profile, thread)->process],
                            .thread = thread,
                            .remark = queue == NO_INDEX ? NULL : " (latest spans)"};

    if (queue == NO_INDEX || adds_to_trace(timeline, ring, queue))
        add_ring(timeline, &latest, ring, UINT64_MAX);
    add_open_spans(timeline, queue == NO_INDEX ? &latest : &timeline->strands[queue]);
    buffer_free(&latest.lanes);
}

static void add_incident(struct timeline *timeline, const struct profile_incident *incident)
{
    struct stage stage = {.process = profile_thread_at(timeline->profile, incident->thread)->process,
                          .incident = incident};
    struct buffer rings = {0};
    char notice[64] = "deadline missed";

    if (incident->tag != NO_TAG)
        snprintf(notice, sizeof notice, "deadline missed, tag %llu", (unsigned long long)incident->tag);
    incident_rings(timeline->profile, incident, &rings);
    for (size_t index = 0; index < BUFFER_COUNT(&rings, struct profile_ring *); index++) {
        const struct profile_ring *ring = BUFFER_ITEMS(&rings, const struct profile_ring *)[index];
        struct strand strand = {.stage = &stage, .thread = ring->thread};

        add_ring(timeline, &strand, ring, incident->end_unix_ns);
        if (ring->thread == incident->thread && stage.id)
            tracks_add_notice(&timeline->tracks, &strand,
                              subtract_or_zero(incident->end_unix_ns + incident->deadline_ns, incident->duration_ns),
                              incident->reason ? incident->reason : notice);
        buffer_free(&strand.lanes);
    }
    timeline->tracks.sink.out.failed |= rings.failed;
    buffer_free(&rings);
}

/* For the marks and gauges that were not kept whole. */
static void add_samples(struct timeline *timeline)
{
    const struct profile *profile = timeline->profile;

    for (size_t index = 0; index < PROFILE_COUNT(profile, samples, sample); index++) {
        const struct profile_sample *sample = &PROFILE_ITEMS(profile, samples, sample)[index];
        const struct profile_series *series = &PROFILE_ITEMS(profile, series, series)[sample->series];
        struct profile_site site = {.name = series->name, .unit = series->unit};

        if (sample->process == NO_INDEX)
            continue;
        if (series->type == SERIES_PHASE)
            tracks_add_event(&timeline->tracks, &timeline->stages[sample->process],
                             &(struct trace_event){&site, SERIES_MARK,
                                                   subtract_or_zero(sample->unix_ns, phase_length_ns(sample->value)),
                                                   0});
        else if (map_get(&timeline->kept_events, event_key(sample->process, series->name)) == NO_INDEX)
            tracks_add_event(&timeline->tracks, &timeline->stages[sample->process],
                             &(struct trace_event){&site, series->type, sample->unix_ns, sample->value});
    }
}

static int add_everything(struct timeline *timeline)
{
    const struct profile *profile = timeline->profile;
    struct tracks *tracks = &timeline->tracks;

    for (uint32_t index = 0; index < PROFILE_COUNT(profile, processes, process); index++)
        timeline->stages[index].process = index;
    tracks->writer->begin(&tracks->sink, profile);

    int error = trace_walk(profile, &(struct trace_visitor){timeline, on_span, on_event, on_gap, on_progress});

    for (uint32_t thread = 0; thread < PROFILE_COUNT(profile, threads, thread); thread++)
        add_thread_end(timeline, thread);
    for (size_t index = 0; index < PROFILE_COUNT(profile, incidents, incident); index++)
        add_incident(timeline, &PROFILE_ITEMS(profile, incidents, incident)[index]);
    add_samples(timeline);
    tracks->writer->end(&tracks->sink);
    return timeline->kept_threads.failed || timeline->kept_events.failed || tracks->groups.failed ||
                   tracks->points.failed
               ? -ENOMEM
               : error;
}

static void advise(const struct tracks *tracks)
{
    const struct summary *summary = &tracks->job->summary;

    if (tracks->written == 0)
        cli_say("nothing in the profile fits that choice of time, site, thread and rank");
    if (summary->kept == 0 && summary->spans > tracks->written)
        cli_say("this has only each thread's latest spans and the worst misses; for all spans, record with --trace");
    if (summary->kept_lost > 0)
        cli_say("%s kept spans were lost while recording; each gap is marked", say_count(summary->kept_lost).text);
    if (tracks->sink.bytes > tracks->writer->viewer_bytes)
        cli_say("at %s this may be too large for %s, whose limit is about %s; choose a part with --from, --to, --site, "
                "--thread or --rank",
                say_bytes((double)tracks->sink.bytes).text, tracks->writer->viewer,
                say_bytes((double)tracks->writer->viewer_bytes).text);
}

bool timeline_write(const struct export_job *job, const struct timeline_writer *writer)
{
    size_t queues = PROFILE_COUNT(job->profile, queues, queue);
    struct timeline timeline = {.tracks = {.job = job, .writer = writer}, .profile = job->profile};

    if (!sink_open(&timeline.tracks.sink, job->path))
        return false;
    timeline.stages = calloc(PROFILE_COUNT(job->profile, processes, process) + 1, sizeof *timeline.stages);
    timeline.strands = calloc(queues + 1, sizeof *timeline.strands);

    int error =
        timeline.stages && timeline.strands && tracks_prepare(&timeline.tracks) ? add_everything(&timeline) : -ENOMEM;

    timeline.tracks.sink.out.failed |= error == -ENOMEM;

    bool written = sink_close(&timeline.tracks.sink);

    if (written)
        advise(&timeline.tracks);
    if (error == -EBADMSG)
        cli_say("some kept spans are damaged, and were left out");
    for (size_t index = 0; timeline.strands && index < queues; index++)
        buffer_free(&timeline.strands[index].lanes);
    free(timeline.stages);
    free(timeline.strands);
    map_free(&timeline.kept_threads);
    map_free(&timeline.kept_events);
    tracks_free(&timeline.tracks);
    return written && !error;
}
