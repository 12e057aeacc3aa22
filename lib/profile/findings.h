/* What stands out in a profile: the few facts that its reader should learn first. docs/html.md gives the thresholds. */
#ifndef LAPSE_PROFILE_FINDINGS_H
#define LAPSE_PROFILE_FINDINGS_H

#include "profile/rows.h"
#include "profile/summary.h"

/* In the order in which they are listed. Each says what its figure is, and then its count, time and usual time. */
enum finding_kind {
    FINDING_KILLED,    /* the signal; -, how long the main thread's innermost span had been open, - */
    FINDING_MISSED,    /* spans past their deadline; all spans, the longest, the deadline */
    FINDING_MET,       /* the longest span as a percentage of the deadline; the rest as above */
    FINDING_TOKENS,    /* tokens a second in decode steps; generated tokens, medians: to the first, and between them */
    FINDING_TOP_COST,  /* percent of all time in spans; spans, self time, - */
    FINDING_TOP_GPU,   /* the same, of all time in GPU spans */
    FINDING_IMBALANCE, /* percent by which the slowest member passes the mean; members, its time, the mean */
    FINDING_TEAM,      /* percent of the team's time that was lost; runs, the time lost, - */
    FINDING_WAITING,   /* percent of the ranks' time that was not useful; ranks, a mean rank's time in the site, - */
    FINDING_TAIL,      /* the tail over the median; one span in so many is in the tail, the tail, the median */
    FINDING_TOO_SMALL, /* the mean span in nanoseconds; spans, -, the cost of measuring one */
    FINDING_UNSEEN,    /* percent of the time that was outside any span; -, that time, - */
};

struct finding {
    enum finding_kind kind;
    uint32_t site;   /* NO_INDEX if it is about the whole run */
    uint64_t member; /* of an imbalance: the slowest rank, or the id of the slowest thread */
    double figure;
    uint64_t count, usual_ns;
    uint128 time_ns;
};

/* Appends a struct finding for each. `sites` is the whole flat list, in its default order. Returns 0 or -ENOMEM. */
int findings_list(struct buffer *findings, const struct profile *profile, const struct summary *summary,
                  const struct rows *sites);

#endif
