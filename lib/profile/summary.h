/* The figures of a profile as a whole, and of each thread. */
#ifndef LAPSE_PROFILE_SUMMARY_H
#define LAPSE_PROFILE_SUMMARY_H

#include "profile/cost.h"
#include "profile/figures.h"

struct thread_summary {
    uint64_t life_ns; /* a main thread's is its process's; another's starts at its first span */
    uint64_t in_spans_ns, outside_ns;
};

struct summary {
    /* The command and the ending are the launcher's, or else those of the first and the last process. The wall time
     * is how long anything in the profile was running. */
    struct life life;
    uint64_t runs, ranks, processes, threads;
    uint128 whole_ns; /* what percentages are of: the wall time, once for each rank */
    uint64_t clock_error_ns;
    uint64_t lost_processes, running_processes;
    uint32_t snapshot_flags; /* of any process */
    uint64_t dropped, spans, fast_spans, estimated_spans, missed;
    uint64_t kept, kept_lost, kept_gaps; /* kept spans, marks and gauges: in the profile, and not */
    bool paused;                         /* any process is */
    uint64_t paused_ns, reset_unix_ns;   /* the most and the latest of any process; 0 for never */
    struct cost cost;
    uint32_t lead_thread; /* whose time outside any span stands for the run; NO_INDEX if no thread has spans */
    bool lead_is_main;
    struct thread_summary lead;
    bool complete; /* no file was cut or damaged */
};

/* Returns 0 or -ENOMEM. */
int summarise(struct summary *summary, const struct profile *profile);

struct thread_summary summarise_thread(const struct profile *profile, uint32_t index);

static inline double series_mean(const struct profile_series *series)
{
    return series->count ? series->sum / (double)series->count : 0;
}

#endif
