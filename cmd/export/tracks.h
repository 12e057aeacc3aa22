/* Puts spans and points on tracks, leaves out what was not chosen, and declares each track at its first use. */
#ifndef LAPSE_CMD_TRACKS_H
#define LAPSE_CMD_TRACKS_H

#include "export/nesting.h"
#include "export/timeline.h"
#include "profile/trace.h"

/* The group of a process or an incident. `id` is 0 until it is declared. */
struct stage {
    uint32_t id, process;
    const struct profile_incident *incident;
};

/* One thread's spans on one stage. Set the first three fields, and zero the rest. */
struct strand {
    struct stage *stage;
    uint32_t thread;
    const char *remark; /* added to the name of a second strand of a thread; else NULL */
    uint64_t track;
    struct nesting nesting;
    struct buffer lanes; /* for async spans, which may overlap */
};

struct tracks {
    const struct export_job *job;
    const struct timeline_writer *writer;
    struct sink sink;
    uint64_t track_count, written;
    uint32_t spare_group;
    struct map groups, points;  /* ids in use; the tracks of marks and gauges */
    struct buffer chosen_sites; /* a bool for each */
    struct buffer chosen_threads;
    struct buffer device_sites; /* a bool for each */
    struct map stream_ids;      /* by group and tag */
    struct buffer streams;      /* of GPUs */
    struct buffer name;
};

/* Set `job` and `writer` first. False without memory. */
bool tracks_prepare(struct tracks *tracks);
void tracks_free(struct tracks *tracks);

void tracks_add_span(struct tracks *tracks, struct strand *strand, const struct profile_span *span);
void tracks_add_event(struct tracks *tracks, struct stage *stage, const struct trace_event *event);

/* An instant on a thread's own track. */
void tracks_add_notice(struct tracks *tracks, struct strand *strand, uint64_t unix_ns, const char *text);

#endif
