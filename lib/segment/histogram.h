/* The log-linear grid, used for ticks in a segment and for nanoseconds in a file.
 * Values below 128 have a bucket each. Above that an octave has 64 buckets, so a bucket's middle is within 0.8% of
 * anything in it, and within 1.6% after moving from one grid to the other. */
#ifndef LAPSE_SEGMENT_HISTOGRAM_H
#define LAPSE_SEGMENT_HISTOGRAM_H

#include "os/compiler.h"

#define OCTAVE_BITS 6
#define OCTAVE_BUCKETS (1U << OCTAVE_BITS)
#define HISTOGRAM_OCTAVES 59U
#define HISTOGRAM_BUCKETS (HISTOGRAM_OCTAVES * OCTAVE_BUCKETS)

ALWAYS_INLINE unsigned bucket_of(uint64_t value)
{
    unsigned shift = (63 ^ (unsigned)__builtin_clzll(value | OCTAVE_BUCKETS)) - OCTAVE_BITS;

    return (shift << OCTAVE_BITS) + (unsigned)(value >> shift);
}

static inline uint64_t bucket_middle(unsigned bucket)
{
    unsigned shift = bucket < OCTAVE_BUCKETS ? 0 : (bucket >> OCTAVE_BITS) - 1;
    uint64_t least = (uint64_t)(bucket - (shift << OCTAVE_BITS)) << shift;

    return least + (UINT64_C(1) << shift) / 2;
}

#endif
