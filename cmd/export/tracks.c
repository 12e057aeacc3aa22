#include "export/tracks.h"

#include <math.h>
#include <stdio.h>

#include "profile/gpu.h"
#include "profile/loader.h"
#include "report/units.h"
#include "text/lists.h"

/* Above any id that Linux gives a process. */
#define FIRST_SPARE_GROUP 5000000
#define MOST_LANES 256
#define STREAM_LANES 32

struct lane {
    uint64_t track, end_ns;
};

/* A stream mostly needs one lane. The nodes of a graph may overlap, and so need more. */
struct stream {
    uint32_t group;
    uint64_t tag; /* NO_TAG for the latest spans, whose streams are unknown */
    size_t lane_count;
    struct lane lanes[STREAM_LANES];
};

static bool holds_number(const char *list, uint32_t number)
{
    char digits[16];

    snprintf(digits, sizeof digits, "%u", number);
    return list_holds(list, digits);
}

static bool is_chosen_process(const struct export_job *job, uint32_t process)
{
    return !job->choice.ranks || holds_number(job->choice.ranks, profile_process_at(job->profile, process)->rank);
}

bool tracks_prepare(struct tracks *tracks)
{
    const struct profile *profile = tracks->job->profile;
    const struct export_choice *choice = &tracks->job->choice;
    bool *sites = buffer_grow(&tracks->chosen_sites, PROFILE_COUNT(profile, sites, site));
    bool *on_device = buffer_grow(&tracks->device_sites, PROFILE_COUNT(profile, sites, site));
    bool *threads = buffer_grow(&tracks->chosen_threads, PROFILE_COUNT(profile, threads, thread));

    for (uint32_t index = 0; sites && index < PROFILE_COUNT(profile, sites, site); index++)
        sites[index] = !choice->sites || list_holds(choice->sites, profile_site_at(profile, index)->name);
    for (uint32_t index = 0; on_device && index < PROFILE_COUNT(profile, sites, site); index++)
        on_device[index] = gpu_work_of(profile_site_at(profile, index)) != GPU_WORKS;
    for (uint32_t index = 0; threads && index < PROFILE_COUNT(profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(profile, index);

        threads[index] = is_chosen_process(tracks->job, thread->process) &&
                         (!choice->threads || list_holds(choice->threads, thread->name) ||
                          holds_number(choice->threads, thread->thread_id));
    }
    tracks->spare_group = FIRST_SPARE_GROUP;
    return sites && on_device && threads;
}

void tracks_free(struct tracks *tracks)
{
    buffer_free(&tracks->streams);
    map_free(&tracks->stream_ids);
    buffer_free(&tracks->device_sites);
    map_free(&tracks->groups);
    map_free(&tracks->points);
    buffer_free(&tracks->chosen_sites);
    buffer_free(&tracks->chosen_threads);
    buffer_free(&tracks->name);
}

static uint64_t time_of(const struct tracks *tracks, uint64_t unix_ns)
{
    return subtract_or_zero(unix_ns, tracks->job->summary.life.start_unix_ns);
}

static bool is_in_range(const struct tracks *tracks, uint64_t begin_ns, uint64_t end_ns)
{
    const struct export_choice *choice = &tracks->job->choice;

    return end_ns >= choice->from_ns && (choice->to_ns == 0 || begin_ns <= choice->to_ns);
}

static void name_stage(struct tracks *tracks, const struct stage *stage)
{
    const struct profile *profile = tracks->job->profile;
    const struct profile_process *process = profile_process_at(profile, stage->process);
    const struct profile_incident *incident = stage->incident;

    tracks->name.length = 0;
    if (incident && incident->reason)
        buffer_printf(&tracks->name, "trigger: %s, in ", incident->reason);
    else if (incident)
        buffer_printf(&tracks->name, "miss: %s took %s, in ", profile_path_name(profile, incident->path),
                      say_duration(incident->duration_ns).text);
    buffer_add(&tracks->name, process->program);
    if (process->rank != NO_INDEX)
        buffer_printf(&tracks->name, " (rank %u)", process->rank);
}

static uint32_t group_of(struct tracks *tracks, struct stage *stage)
{
    if (stage->id)
        return stage->id;

    uint32_t pid = profile_process_at(tracks->job->profile, stage->process)->life.pid;
    bool is_free = !stage->incident && pid > 0 && pid < FIRST_SPARE_GROUP && map_get(&tracks->groups, pid) == NO_INDEX;

    stage->id = is_free ? pid : tracks->spare_group++;
    map_set(&tracks->groups, stage->id, 0);
    name_stage(tracks, stage);
    tracks->writer->group(&tracks->sink, &(struct group){stage->id, buffer_text(&tracks->name)});
    return stage->id;
}

static uint64_t add_track(struct tracks *tracks, struct track track)
{
    track.id = ++tracks->track_count;
    tracks->writer->track(&tracks->sink, &track);
    return track.id;
}

static uint32_t own_thread_id(const struct tracks *tracks, const struct strand *strand)
{
    bool is_main = !strand->remark && strand->stage->id < FIRST_SPARE_GROUP;

    return is_main ? profile_thread_at(tracks->job->profile, strand->thread)->thread_id : 0;
}

static uint64_t add_thread_track(struct tracks *tracks, struct strand *strand, const char *remark)
{
    uint32_t group = group_of(tracks, strand->stage);

    tracks->name.length = 0;
    buffer_printf(&tracks->name, "%s%s", profile_thread_at(tracks->job->profile, strand->thread)->name,
                  remark ? remark : "");
    return add_track(tracks, (struct track){.group = group,
                                            .thread_id = remark ? 0 : own_thread_id(tracks, strand),
                                            .name = buffer_text(&tracks->name)});
}

static uint64_t main_track(struct tracks *tracks, struct strand *strand)
{
    if (!strand->track)
        strand->track = add_thread_track(tracks, strand, strand->remark);
    return strand->track;
}

/* Returns the track of the first lane that has room for the slice, or 0. */
static uint64_t take_lane(struct lane *lanes, size_t count, const struct slice *slice)
{
    for (size_t index = 0; index < count; index++) {
        if (lanes[index].end_ns <= slice->begin_ns) {
            lanes[index].end_ns = slice->end_ns;
            return lanes[index].track;
        }
    }
    return 0;
}

/* Past the limit of lanes, a span that overlaps them all gets a track to itself. */
static uint64_t lane_for(struct tracks *tracks, struct strand *strand, const struct slice *slice)
{
    size_t count = BUFFER_COUNT(&strand->lanes, struct lane);
    struct lane lane = {take_lane(BUFFER_ITEMS(&strand->lanes, struct lane), count, slice), slice->end_ns};

    if (lane.track)
        return lane.track;
    lane.track = add_thread_track(tracks, strand, " (async)");
    if (count < MOST_LANES)
        buffer_append(&strand->lanes, &lane, sizeof lane);
    return lane.track;
}

static struct phrase stream_name(uint64_t tag)
{
    struct phrase name = {"GPU (latest work)"};

    if (tag != NO_TAG)
        snprintf(name.text, sizeof name.text, "GPU %u stream %u", tag_device(tag), tag_stream(tag));
    return name;
}

static bool is_same_stream(const void *left, const void *right)
{
    const struct stream *a = left, *b = right;

    return a->group == b->group && a->tag == b->tag;
}

/* Returns 0 without memory. */
static uint64_t stream_lane_for(struct tracks *tracks, struct stage *stage, const struct slice *slice)
{
    struct stream wanted = {.group = group_of(tracks, stage), .tag = slice->tag};
    bool added;
    struct stream *stream = intern(&tracks->stream_ids, &tracks->streams, &wanted, sizeof wanted,
                                   hash_mix(hash_mix(0, wanted.tag), wanted.group), is_same_stream, &added);

    tracks->sink.out.failed |= !stream;
    if (!stream)
        return 0;

    struct lane lane = {take_lane(stream->lanes, stream->lane_count, slice), slice->end_ns};

    if (lane.track)
        return lane.track;
    tracks->name.length = 0;
    buffer_printf(&tracks->name, "%s%s", stream_name(stream->tag).text, stream->lane_count > 0 ? " (more)" : "");
    lane.track = add_track(tracks, (struct track){.group = stream->group, .name = buffer_text(&tracks->name)});
    if (stream->lane_count < STREAM_LANES)
        stream->lanes[stream->lane_count++] = lane;
    return lane.track;
}

/* Device work is chosen by the name of its stream, and not by the thread that happened to record it. */
static bool is_chosen_stream(const struct export_job *job, const struct stage *stage, uint64_t tag)
{
    return is_chosen_process(job, stage->process) &&
           (!job->choice.threads || list_holds(job->choice.threads, stream_name(tag).text));
}

void tracks_add_span(struct tracks *tracks, struct strand *strand, const struct profile_span *span)
{
    const struct profile *profile = tracks->job->profile;
    struct slice slice = {
        .site = profile_path_at(profile, span->path)->site,
        .begin_ns = time_of(tracks, span_begin_unix_ns(span)),
        .end_ns = time_of(tracks, span->end_unix_ns),
        .tag = span->tag,
        .open = span->open,
    };
    uint64_t deadline_ns = profile_site_at(profile, slice.site)->deadline_ns;
    bool on_device = span->async && BUFFER_ITEMS(&tracks->device_sites, bool)[slice.site];

    if (!BUFFER_ITEMS(&tracks->chosen_sites, bool)[slice.site] || !is_in_range(tracks, slice.begin_ns, slice.end_ns) ||
        !(on_device ? is_chosen_stream(tracks->job, strand->stage, slice.tag)
                    : BUFFER_ITEMS(&tracks->chosen_threads, bool)[strand->thread]))
        return;
    if (on_device) {
        slice.track = stream_lane_for(tracks, strand->stage, &slice);
        slice.tag = NO_TAG;
    } else if (span->async) {
        slice.track = lane_for(tracks, strand, &slice);
    } else {
        nesting_fit(&strand->nesting, profile, span->path, &slice.begin_ns, &slice.end_ns);
        slice.track = main_track(tracks, strand);
    }
    slice.group = strand->stage->id;
    slice.thread_id = span->async ? 0 : own_thread_id(tracks, strand);
    slice.missed = deadline_ns > 0 && span->duration_ns > deadline_ns;
    tracks->writer->slice(&tracks->sink, profile, &slice);
    tracks->written++;
    sink_spill(&tracks->sink);
}

void tracks_add_event(struct tracks *tracks, struct stage *stage, const struct trace_event *event)
{
    const char *sites = tracks->job->choice.sites, *name = event->site->name;
    struct point point = {.name = name,
                          .at_ns = time_of(tracks, event->unix_ns),
                          .is_gauge = event->type == SERIES_GAUGE,
                          .value = event->value};

    if (!is_chosen_process(tracks->job, stage->process) || !is_in_range(tracks, point.at_ns, point.at_ns) ||
        (sites && !list_holds(sites, name)) || !isfinite(event->value))
        return;
    point.group = group_of(tracks, stage);

    /* All marks of a process share one track. */
    uint64_t key = hash_mix(point.is_gauge ? hash_text(name) + hash_text(event->site->unit) * 3 : 0, point.group);

    point.track = map_get(&tracks->points, key);
    if (point.track == NO_INDEX) {
        point.track = add_track(tracks, (struct track){.group = point.group,
                                                       .name = point.is_gauge ? name : "marks",
                                                       .unit = point.is_gauge ? event->site->unit : NULL});
        map_set(&tracks->points, key, (uint32_t)point.track);
    }
    tracks->writer->point(&tracks->sink, &point);
    tracks->written++;
    sink_spill(&tracks->sink);
}

void tracks_add_notice(struct tracks *tracks, struct strand *strand, uint64_t unix_ns, const char *text)
{
    struct point point = {.name = text, .at_ns = time_of(tracks, unix_ns)};

    if (!BUFFER_ITEMS(&tracks->chosen_threads, bool)[strand->thread] || !is_in_range(tracks, point.at_ns, point.at_ns))
        return;
    point.track = main_track(tracks, strand);
    point.group = strand->stage->id;
    point.thread_id = own_thread_id(tracks, strand);
    tracks->writer->point(&tracks->sink, &point);
}
