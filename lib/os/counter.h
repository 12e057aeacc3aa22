/* The CPU's time counter. A bare read does not wait for earlier instructions; an ordered read does. */
#ifndef LAPSE_OS_COUNTER_H
#define LAPSE_OS_COUNTER_H

#include "os/clock.h"

ALWAYS_INLINE uint64_t counter_read(void)
{
#if defined(__x86_64__)
    uint64_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return high << 32 | low;
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return clock_now_ns();
#endif
}

ALWAYS_INLINE void counter_fence(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    /* An isb alone flushes the pipeline but lets loads stay outstanding. */
    __asm__ volatile("dsb ishld\n\tisb" ::: "memory");
#endif
}

#endif
