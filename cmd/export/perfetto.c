/* Perfetto's own format: packets of track events. The numbers are those of perfetto_trace.proto. */
#include "export/protobuf.h"
#include "export/timeline.h"

enum {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
    FLAG_STATE_CLEARED = 1,
    FLAG_NEEDS_STATE = 2,

    INTERNED_EVENT_NAME = 2,
    NAME_ID = 1,
    NAME_TEXT = 2,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    COUNTER_UNIT = 6,

    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_NAME = 23,
    EVENT_VALUE = 44,
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_INSTANT = 3,
    TYPE_COUNTER = 4,

    ANNOTATION_TRUTH = 2,
    ANNOTATION_NUMBER = 3,
    ANNOTATION_NAME = 10,
};

static uint64_t group_uuid(uint32_t group)
{
    return UINT64_C(1) << 48 | group;
}

/* A packet with one message in it. */
struct packet {
    size_t outer, inner;
};

static struct packet open_packet(struct buffer *out, unsigned flags, unsigned field, const uint64_t *at_ns)
{
    struct packet packet = {.outer = proto_open(out, TRACE_PACKET)};

    if (at_ns)
        proto_number(out, PACKET_TIMESTAMP, *at_ns);
    proto_number(out, PACKET_SEQUENCE, 1);
    if (flags)
        proto_number(out, PACKET_FLAGS, flags);
    packet.inner = proto_open(out, field);
    return packet;
}

static void close_packet(struct buffer *out, struct packet packet)
{
    proto_close(out, packet.inner);
    proto_close(out, packet.outer);
}

static void begin(struct sink *sink, const struct profile *profile)
{
    struct buffer *out = &sink->out;

    close_packet(out, open_packet(out, FLAG_STATE_CLEARED, PACKET_INTERNED, NULL));
    for (uint32_t site = 0; site < PROFILE_COUNT(profile, sites, site); site++) {
        struct packet packet = open_packet(out, FLAG_NEEDS_STATE, PACKET_INTERNED, NULL);
        size_t name = proto_open(out, INTERNED_EVENT_NAME);

        proto_number(out, NAME_ID, site + 1);
        proto_text(out, NAME_TEXT, profile_site_at(profile, site)->name);
        proto_close(out, name);
        close_packet(out, packet);
        sink_spill(sink);
    }
}

static void put_group(struct sink *sink, const struct group *group)
{
    struct buffer *out = &sink->out;
    struct packet packet = open_packet(out, 0, PACKET_TRACK, NULL);

    proto_number(out, TRACK_UUID, group_uuid(group->id));

    size_t process = proto_open(out, TRACK_PROCESS);

    proto_number(out, PROCESS_PID, group->id);
    proto_text(out, PROCESS_NAME, group->name);
    proto_close(out, process);
    close_packet(out, packet);
}

static void put_track(struct sink *sink, const struct track *track)
{
    struct buffer *out = &sink->out;
    struct packet packet = open_packet(out, 0, PACKET_TRACK, NULL);

    proto_number(out, TRACK_UUID, track->id);
    if (track->thread_id) {
        size_t thread = proto_open(out, TRACK_THREAD);

        proto_number(out, THREAD_PID, track->group);
        proto_number(out, THREAD_TID, track->thread_id);
        proto_text(out, THREAD_NAME, track->name);
        proto_close(out, thread);
    } else {
        proto_number(out, TRACK_PARENT, group_uuid(track->group));
        proto_text(out, TRACK_NAME, track->name);
    }
    if (track->unit) {
        size_t counter = proto_open(out, TRACK_COUNTER);

        if (track->unit[0])
            proto_text(out, COUNTER_UNIT, track->unit);
        proto_close(out, counter);
    }
    close_packet(out, packet);
}

static struct packet open_event(struct buffer *out, unsigned type, uint64_t track, uint64_t at_ns)
{
    struct packet packet = open_packet(out, type == TYPE_BEGIN ? FLAG_NEEDS_STATE : 0, PACKET_EVENT, &at_ns);

    proto_number(out, EVENT_TYPE, type);
    proto_number(out, EVENT_TRACK, track);
    return packet;
}

static void annotate(struct buffer *out, const char *name, unsigned field, uint64_t value)
{
    size_t annotation = proto_open(out, EVENT_ANNOTATION);

    proto_text(out, ANNOTATION_NAME, name);
    proto_number(out, field, value);
    proto_close(out, annotation);
}

/* Perfetto sorts events by time, so a parent may follow its children. */
static void put_slice(struct sink *sink, const struct profile *profile, const struct slice *slice)
{
    struct buffer *out = &sink->out;
    struct packet packet = open_event(out, TYPE_BEGIN, slice->track, slice->begin_ns);

    (void)profile;
    proto_number(out, EVENT_NAME_ID, slice->site + 1);
    if (slice->tag != NO_TAG)
        annotate(out, "tag", ANNOTATION_NUMBER, slice->tag);
    if (slice->missed)
        annotate(out, "missed", ANNOTATION_TRUTH, true);
    if (slice->open)
        annotate(out, "open", ANNOTATION_TRUTH, true);
    close_packet(out, packet);
    close_packet(out, open_event(out, TYPE_END, slice->track, slice->end_ns));
}

static void put_point(struct sink *sink, const struct point *point)
{
    struct buffer *out = &sink->out;
    struct packet packet = open_event(out, point->is_gauge ? TYPE_COUNTER : TYPE_INSTANT, point->track, point->at_ns);

    if (point->is_gauge)
        proto_double(out, EVENT_VALUE, point->value);
    else
        proto_text(out, EVENT_NAME, point->name);
    close_packet(out, packet);
}

static void end(struct sink *sink)
{
    (void)sink;
}

static bool write_perfetto(const struct export_job *job)
{
    static const struct timeline_writer writer = {
        "Perfetto in a browser", UINT64_C(512) << 20, begin, put_group, put_track, put_slice, put_point, end};

    return timeline_write(job, &writer);
}

const struct export_format perfetto_format = {
    .name = "perfetto",
    .extension = ".pftrace",
    .summary = "a timeline for ui.perfetto.dev",
    .is_timeline = true,
    .write = write_perfetto,
};
