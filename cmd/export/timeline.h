/* A profile as tracks of properly nested slices, for the formats of trace viewers.
 * Times are nanoseconds since the start of the run. Slices come in the order in which they ended. */
#ifndef LAPSE_CMD_TIMELINE_H
#define LAPSE_CMD_TIMELINE_H

#include "export/export.h"
#include "export/sink.h"

/* A process, or the spans that one miss or trigger froze. */
struct group {
    uint32_t id; /* distinct, from 1; a process's own where that is free */
    const char *name;
};

struct track {
    uint64_t id; /* distinct, from 1 */
    uint32_t group;
    uint32_t thread_id; /* the system's, for the one main track of a thread; else 0 */
    const char *name;
    const char *unit; /* NULL unless it is a gauge's */
};

struct slice {
    uint64_t track;
    uint32_t group, thread_id, site;
    uint64_t begin_ns, end_ns, tag;
    bool open, missed;
};

struct point {
    uint64_t track;
    uint32_t group, thread_id;
    const char *name;
    uint64_t at_ns;
    bool is_gauge;
    double value;
};

/* Each group and track is declared before its first use. */
struct timeline_writer {
    const char *viewer;
    uint64_t viewer_bytes; /* past this size the viewer may give up */
    void (*begin)(struct sink *sink, const struct profile *profile);
    void (*group)(struct sink *sink, const struct group *group);
    void (*track)(struct sink *sink, const struct track *track);
    void (*slice)(struct sink *sink, const struct profile *profile, const struct slice *slice);
    void (*point)(struct sink *sink, const struct point *point);
    void (*end)(struct sink *sink);
};

/* Returns false after saying why. */
bool timeline_write(const struct export_job *job, const struct timeline_writer *writer);

#endif
