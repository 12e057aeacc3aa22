#include "os/rate.h"

#include "os/counter.h"

struct clock_pair clock_pair_take(void)
{
    struct clock_pair best = {.doubt_ticks = UINT64_MAX};

    /* The narrowest of three, since any one may be interrupted. */
    for (int attempt = 0; attempt < 3; attempt++) {
        counter_fence();
        uint64_t before = counter_read();
        uint64_t ns = clock_now_ns();
        counter_fence();
        uint64_t width = counter_read() - before;

        if (width <= best.doubt_ticks)
            best = (struct clock_pair){.ticks = before + width / 2, .ns = ns, .doubt_ticks = width};
    }
    return best;
}

uint64_t rate_between(struct clock_pair from, struct clock_pair to)
{
    if (to.ticks <= from.ticks || to.ns <= from.ns)
        return 0;
    return narrow_or_max(((uint128)(to.ns - from.ns) << RATE_SHIFT) / (to.ticks - from.ticks));
}

uint64_t rate_estimate(enum clock_source source)
{
    if (source == CLOCK_SOURCE_SYSTEM)
        return RATE_ONE;
#ifdef __aarch64__
    if (source == CLOCK_SOURCE_ARM) {
        uint64_t hertz;
        __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
        if (hertz)
            return narrow_or_max(((uint128)NS_PER_S << RATE_SHIFT) / hertz);
    }
#endif
    struct clock_pair from = clock_pair_take();

    /* Bounded, because a program under a faked clock may never see time pass. */
    for (int reads = 0; reads < 100000 && clock_now_ns() - from.ns < RATE_FIRST_BASELINE_NS; reads++)
        continue;
    return rate_between(from, clock_pair_take());
}
