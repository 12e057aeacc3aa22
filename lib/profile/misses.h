/* Why a span missed its deadline, worked out from the rings that the miss froze. */
#ifndef LAPSE_PROFILE_MISSES_H
#define LAPSE_PROFILE_MISSES_H

#include "profile/rows.h"

enum miss_cause {
    CAUSE_UNKNOWN, /* the thread's CPU time was not read, as for an async span */
    CAUSE_WORKING,
    CAUSE_PREEMPTED,
    CAUSE_WAITING,     /* it gave up the CPU: a sleep, a lock, I/O */
    CAUSE_DESCHEDULED, /* both of those, or neither, as when a hypervisor takes the CPU */
    CAUSE_MIXED,       /* its work alone was too long, and it was also off the CPU */
};

/* The spans of one path on one thread, during the miss. */
struct suspect {
    uint32_t path, thread;
    uint64_t count, usual_count; /* the second is for each run of the late span */
    uint64_t total_ns, self_ns, median_ns;
    uint64_t usual_ns, excess_ns; /* what so many spans take at their median, and how much longer these took */
    int64_t own_excess_ns;        /* the part of that which none of its children explains */
    uint64_t first_unix_ns;
    bool open;
};

struct explanation {
    enum miss_cause cause;
    uint64_t median_ns, off_cpu_ns;
    bool whole;              /* the ring reached back to the begin of the late span */
    struct buffer inside;    /* struct suspect: the late span, then those within it in order of time */
    struct suspect *culprit; /* where most of the extra time went, or NULL if no one place stands out */
    struct buffer elsewhere; /* struct suspect: the most unusual span of each other thread that has one */
};

/* Holds the medians. Starts zeroed. */
struct explainer {
    const struct profile *profile;
    struct rows rows;
    struct map rows_by_path;
};

/* These return 0 or -ENOMEM. Free what they fill either way. */
int explainer_open(struct explainer *explainer, const struct profile *profile);
int explain_miss(const struct explainer *explainer, const struct profile_incident *miss,
                 struct explanation *explanation);

void explainer_close(struct explainer *explainer);
void explanation_free(struct explanation *explanation);

/* Appends a `const struct profile_ring *` for each thread: the ring that the incident froze or, for a thread that
 * made no call after it, its latest. */
void incident_rings(const struct profile *profile, const struct profile_incident *incident, struct buffer *rings);

/* A thread's latest ring, or NULL. */
const struct profile_ring *latest_ring(const struct profile *profile, uint32_t thread);

#endif
