/* A site's durations as a few bars to draw. Each bar is a whole number of the stored buckets, so its count is exact. */
#ifndef LAPSE_PROFILE_BARS_H
#define LAPSE_PROFILE_BARS_H

#include "profile/figures.h"

struct bar {
    uint64_t from_ns, to_ns; /* the second is past its last duration */
    uint64_t count;
};

struct bar_maker {
    const struct profile *profile;
    struct buffer memory;
    struct adder *adder;
    uint32_t *first_nodes, *next_nodes; /* a list of nodes for each site; an entry is an index plus one */
    struct buffer bars;                 /* struct bar: those that are not empty, the shortest durations first */
};

/* False without memory. Close it either way. */
bool bar_maker_open(struct bar_maker *maker, const struct profile *profile);
void bar_maker_close(struct bar_maker *maker);

/* Replaces the bars by no more than `most`, which is at least 2. */
void bars_make(struct bar_maker *maker, uint32_t site, unsigned most);

#endif
