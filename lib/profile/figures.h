/* Every figure that a report shows for a path or a site, derived from its nodes. */
#ifndef LAPSE_PROFILE_FIGURES_H
#define LAPSE_PROFILE_FIGURES_H

#include "profile/profile.h"
#include "segment/histogram.h"

struct figures {
    struct sums sums;
    uint128 shown_total_ns, shown_self_ns; /* finished and open spans together */
    uint128 low_total_ns, high_total_ns;   /* the 95% interval of a sampled total; else both are the total */
    uint64_t mean_ns, stddev_ns, p50_ns, p90_ns, p99_ns, p999_ns, p9999_ns;
    double work_per_second;
    bool async; /* some of its spans were */
};

/* Sums nodes. Starts zeroed, and is so again after each result. */
struct adder {
    struct figures figures;
    uint128 durations_ns; /* of all timed spans, even those that the total leaves out */
    uint128 counted;      /* the sum of the counts */
    uint64_t octaves;     /* a bit for each that is in use; `slots` has one for each such bucket */
    uint64_t counts[HISTOGRAM_BUCKETS], slots[HISTOGRAM_OCTAVES];
};

/* With `once`, a span within a span of the same site adds nothing to the total, which holds its time already. */
void adder_add(struct adder *adder, const struct profile_node *node, bool once);

struct figures adder_result(struct adder *adder);

void share_add(struct profile_share *sum, const struct profile_share *share);
void team_fields_add(uint64_t fields[TEAM_FIELDS], const struct profile_team *team);

/* 0 if `whole` is. */
static inline double percent_of(uint128 part, uint128 whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif
