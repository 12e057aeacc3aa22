/* A node's self time and count over wall time.
 *
 * A row holds the node's running totals at the edges of its bins, so bins add up to the totals by construction, and
 * merging them in pairs is only ceasing to look at every other edge. Edges count milliseconds from the start of the
 * process, and edge e is in slot e % 257: since 257 is odd, the 257 edges of any width have a slot each, and those of a
 * wider grid take the slots of the ones that it dropped. */
#ifndef LAPSE_SEGMENT_BINS_H
#define LAPSE_SEGMENT_BINS_H

#include "os/clock.h"
#include "segment/layout.h"

#define EDGE_NS NS_PER_MS

/* The width of the bins, in edges, once the process is this old. */
static inline uint64_t bin_width(uint64_t age_ns)
{
    uint64_t width = 1;

    while (age_ns / EDGE_NS >= width * MOST_BINS)
        width *= 2;
    return width;
}

/* The first edge of a grid that lies after `edge`. */
static inline uint64_t edge_after(uint64_t edge, uint64_t width)
{
    return (edge / width + 1) * width;
}

#endif
