#ifndef LAPSE_WB_MIX_H
#define LAPSE_WB_MIX_H

#include <stdint.h>

/* SplitMix64's output function on `seed + step`. For one seed, no two steps give the same result. */
static inline uint64_t mix(uint64_t seed, uint64_t step)
{
    uint64_t bits = seed + (step + 1) * UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

#endif
