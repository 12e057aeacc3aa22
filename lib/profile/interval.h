/* What happened between two readings of the same running processes. */
#ifndef LAPSE_PROFILE_INTERVAL_H
#define LAPSE_PROFILE_INTERVAL_H

#include "profile/rows.h"

struct interval_thread {
    uint32_t thread; /* in the later profile */
    uint64_t key;    /* the same in every reading */
    uint64_t missed;
    double spans_per_second;
    double busy_percent, wait_percent; /* in spans of the kind LAPSE_WAIT, a thread is not busy */
    bool ended;
};

/* It points into the later profile, which must outlive it. */
struct interval {
    const struct profile *profile;
    uint64_t length_ns;
    bool whole; /* from the start of the run */
    bool has_deadlines;
    uint64_t missed, missed_in_all, live_threads;
    double spans_per_second;
    struct buffer threads; /* struct interval_thread: those that lived in it */
    struct buffer nodes, histograms, path_keys;
};

/* Unless the interval is whole, the least and the greatest duration are as exact as a percentile. The shown total and
 * self times are the parts that fell inside the interval; the durations are of spans that ended in it, in full. */
struct interval_row {
    struct row row;
    uint64_t key; /* the same in every reading */
    double per_second, work_per_second, total_percent, self_percent, missed_percent_in_all;
    uint64_t missed_in_all, max_in_all_ns;
    uint64_t open_for_ns; /* the mean age of its open spans */
    bool overdue;         /* that age is past the deadline */
};

/* These return 0 or -ENOMEM. Free the result either way. */

/* Figures that went down were reset, and count from zero. */
int interval_between(struct interval *interval, const struct profile *earlier, const struct profile *later,
                     uint64_t length_ns);

int interval_of_run(struct interval *interval, const struct profile *profile, uint64_t wall_ns);

/* Appends a struct interval_row for each path or site that has ever run, as rows_select() would. */
int interval_select(struct buffer *rows, const struct interval *interval, const struct selection *selection);

void interval_free(struct interval *interval);

#endif
