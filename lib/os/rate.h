/* How long a tick of the counter is. */
#ifndef LAPSE_OS_RATE_H
#define LAPSE_OS_RATE_H

#include "os/clock.h"

/* A rate is nanoseconds a tick, with this many bits after the point. */
#define RATE_SHIFT 48
#define RATE_ONE (UINT64_C(1) << RATE_SHIFT)

/* The counter and the system clock at one moment, give or take `doubt_ticks`. */
struct clock_pair {
    uint64_t ticks, ns, doubt_ticks;
};

struct clock_pair clock_pair_take(void);

/* The rate over the time between two pairs; 0 if either clock stood still. */
uint64_t rate_between(struct clock_pair from, struct clock_pair to);

/* A first rate is as good as one measured over this long. */
#define RATE_FIRST_BASELINE_NS (200 * NS_PER_US)

/* A first rate for the counter, from the CPU or from a short spin; 0 if the counter does not run. */
uint64_t rate_estimate(enum clock_source source);

static inline uint64_t ticks_to_ns(uint64_t ticks, uint64_t rate)
{
    return narrow_or_max(((uint128)ticks * rate + RATE_ONE / 2) >> RATE_SHIFT);
}

/* The same, where the result is known to fit. */
static inline uint64_t few_ticks_to_ns(uint64_t ticks, uint64_t rate)
{
    return (uint64_t)(((uint128)ticks * rate + RATE_ONE / 2) >> RATE_SHIFT);
}

/* The system clock at a reading of the counter, given one moment on both. */
static inline uint64_t ns_at_ticks(uint64_t ticks, uint64_t paired_ticks, uint64_t paired_ns, uint64_t rate)
{
    uint64_t since = ticks - paired_ticks;

    if (since > INT64_MAX)
        return subtract_or_zero(paired_ns, ticks_to_ns(-since, rate));
    return narrow_or_max((uint128)paired_ns + ticks_to_ns(since, rate));
}

static inline uint64_t ns_to_ticks(uint64_t ns, uint64_t rate)
{
    return narrow_or_max((((uint128)ns << RATE_SHIFT) + rate / 2) / rate);
}

#endif
