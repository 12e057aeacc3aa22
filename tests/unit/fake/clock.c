#include "clock.h"

#define TICKS_PER_NS 2

/* Relaxed: a test that shares the clock among threads orders them itself. */
static _Atomic uint64_t now_ns = 1000 * NS_PER_S, counter_offset, reading_cost_ns, fences;

static _Thread_local uint64_t cpu_ns = NS_PER_S;

void advance_ns(uint64_t ns)
{
    cpu_ns += ns;
    sleep_ns(ns);
}

void sleep_ns(uint64_t ns)
{
    atomic_fetch_add_explicit(&now_ns, ns, memory_order_relaxed);
}

void jump_counter_ns(int64_t ns)
{
    poke(counter_offset, peek(counter_offset) + (uint64_t)ns * TICKS_PER_NS);
}

void set_reading_cost_ns(uint64_t ns)
{
    poke(reading_cost_ns, ns);
}

uint64_t fences_so_far(void)
{
    return peek(fences);
}

uint64_t counter_read(void)
{
    return peek(now_ns) * TICKS_PER_NS + peek(counter_offset);
}

void counter_fence(void)
{
    atomic_fetch_add_explicit(&fences, 1, memory_order_relaxed);
}

uint64_t clock_now_ns(void)
{
    return atomic_fetch_add_explicit(&now_ns, peek(reading_cost_ns), memory_order_relaxed);
}

uint64_t clock_unix_ns(void)
{
    return 1700000000 * NS_PER_S + peek(now_ns);
}

uint64_t clock_thread_cpu_ns(void)
{
    return cpu_ns;
}

enum clock_source clock_best_source(void)
{
    return CLOCK_SOURCE_TSC;
}
