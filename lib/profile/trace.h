/* A profile's kept spans. They stay in their files and are read as a stream, so memory does not grow with them. */
#ifndef LAPSE_PROFILE_TRACE_H
#define LAPSE_PROFILE_TRACE_H

#include "profile/profile.h"

/* Where an entry comes from. */
struct trace_source {
    uint32_t queue, process;
    uint32_t thread; /* the row that the queue's thread has at the end, or the process's row of ended threads */
};

struct trace_event {
    const struct profile_site *site;
    enum series_type type;
    uint64_t unix_ns;
    double value;
};

/* One queue's spans come in the order in which they ended; the queues take turns. */
struct trace_visitor {
    void *context;
    void (*span)(void *context, const struct trace_source *source, const struct profile_span *span);
    void (*event)(void *context, const struct trace_source *source, const struct trace_event *event);
    /* `lost` entries are missing after the one that came at this time. */
    void (*gap)(void *context, const struct trace_source *source, uint64_t unix_ns, uint64_t lost);
    /* Returns false to stop. */
    bool (*progress)(void *context, uint64_t entries_done);
};

/* Returns 0, -ENOMEM, or -EBADMSG if some entries made no sense and were left out. */
int trace_walk(const struct profile *profile, const struct trace_visitor *visitor);

struct trace_bytes {
    const struct profile_site *site;
    uint32_t process;
    uint64_t unix_ns;
    const char *bytes; /* in the profile's image, and not aligned */
    size_t length;
};

/* As trace_walk(), but shows only what lapse_keep_bytes() kept, which that passes over. */
int trace_walk_bytes(const struct profile *profile, void (*see)(void *context, const struct trace_bytes *kept),
                     void *context);

/* How many entries that the queue should have are not in the profile. */
uint64_t trace_lost(const struct profile *profile, const struct profile_queue *queue);

#endif
