/* Two log-linear grids with 64 buckets to an octave: one for ticks in a segment, one for nanoseconds in a file.
 * On each, values below 64 are exact and a bucket's middle is within 0.8% of anything in it. So a percentile is within
 * 1.6% after its one move from the first grid to the second. */
#ifndef LAPSE_SEGMENT_HISTOGRAM_H
#define LAPSE_SEGMENT_HISTOGRAM_H

#include "os/compiler.h"

#define OCTAVE_BITS 6
#define OCTAVE_BUCKETS (1U << OCTAVE_BITS)

#define HISTOGRAM_OCTAVES 59U
#define HISTOGRAM_BUCKETS (HISTOGRAM_OCTAVES << OCTAVE_BITS)

static inline unsigned bucket_of(uint64_t ns)
{
    unsigned shift = 63 - (unsigned)__builtin_clzll(ns | OCTAVE_BUCKETS) - OCTAVE_BITS;

    return (shift << OCTAVE_BITS) + (unsigned)(ns >> shift);
}

static inline uint64_t bucket_middle(unsigned bucket)
{
    unsigned shift = bucket < OCTAVE_BUCKETS ? 0 : (bucket >> OCTAVE_BITS) - 1;
    uint64_t least = (uint64_t)(bucket - (shift << OCTAVE_BITS)) << shift;

    return least + (UINT64_C(1) << shift) / 2;
}

/* The grid of ticks is that of the double 2 * ticks + 1: its exponent and six leading bits. Converting is several
 * times cheaper than scanning for the top bit on AMD, and raises no floating-point flag while it is exact. */
#define TICK_OCTAVES 63U
#define LONGEST_TICKS ((UINT64_C(1) << 62) - 1)
#define LONGEST_QUICK_TICKS ((UINT64_C(1) << 52) - 1)

struct tick_bucket {
    size_t octave, slot;
};

/* For ticks up to LONGEST_QUICK_TICKS. */
ALWAYS_INLINE struct tick_bucket quick_tick_bucket_of(uint64_t ticks)
{
    uint64_t bits = double_bits((double)(int64_t)(2 * ticks + 1));

    return (struct tick_bucket){(bits >> 52) - 1023, bits >> (52 - OCTAVE_BITS) & (OCTAVE_BUCKETS - 1)};
}

static inline struct tick_bucket tick_bucket_of(uint64_t ticks)
{
    if (ticks <= LONGEST_QUICK_TICKS)
        return quick_tick_bucket_of(ticks);

    struct tick_bucket bucket = quick_tick_bucket_of(LESSER(ticks, LONGEST_TICKS) >> 10);

    return (struct tick_bucket){bucket.octave + 10, bucket.slot};
}

static inline uint64_t tick_bucket_middle(struct tick_bucket bucket)
{
    return (uint64_t)((uint128)(2 * (OCTAVE_BUCKETS + bucket.slot) + 1) << bucket.octave >> (OCTAVE_BITS + 2));
}

#endif
