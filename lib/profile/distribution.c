#include "profile/distribution.h"

#include <stdlib.h>

#include "segment/histogram.h"

#define DECADE(ns) UINT64_C(ns), 2 * UINT64_C(ns), 5 * UINT64_C(ns)

static const uint64_t bounds_ns[DISTRIBUTION_BOUNDS] = {
    DECADE(100),      DECADE(1000),      DECADE(10000),      DECADE(100000),      DECADE(1000000),
    DECADE(10000000), DECADE(100000000), DECADE(1000000000), DECADE(10000000000), DECADE(100000000000),
};

uint64_t distribution_bound_ns(size_t bound)
{
    return bounds_ns[bound];
}

void distribution_add(struct distribution *distribution, const struct profile_node *node)
{
    struct cursor histogram = node->histogram;
    unsigned bucket = 0;
    size_t bound = 0;

    for (uint64_t left = take_number(&histogram); left > 0; left--) {
        bucket += (unsigned)take_number(&histogram);

        uint64_t spans = take_number(&histogram);
        uint64_t duration_ns = LESSER(GREATER(bucket_middle(bucket), node->sums.min_ns), node->sums.max_ns);

        while (bound < DISTRIBUTION_BOUNDS && duration_ns > bounds_ns[bound])
            bound++;
        if (bound < DISTRIBUTION_BOUNDS)
            distribution->at_most[bound] += spans;
        distribution->count += spans;
    }
    distribution->sum_ns += node->sums.total_ns;
}

void distribution_finish(struct distribution *distribution)
{
    for (size_t bound = 1; bound < DISTRIBUTION_BOUNDS; bound++)
        distribution->at_most[bound] += distribution->at_most[bound - 1];
}

struct distribution *distributions_by_site(const struct profile *profile)
{
    size_t sites = PROFILE_COUNT(profile, sites, site);
    struct distribution *distributions = calloc(GREATER(sites, 1), sizeof *distributions);

    if (!distributions)
        return NULL;
    for (size_t index = 0; index < PROFILE_COUNT(profile, nodes, node); index++) {
        const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[index];

        distribution_add(&distributions[profile_path_at(profile, node->path)->site], node);
    }
    for (size_t site = 0; site < sites; site++)
        distribution_finish(&distributions[site]);
    return distributions;
}
