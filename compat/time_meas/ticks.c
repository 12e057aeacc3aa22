#include "ticks.h"

#include <stdbool.h>

#include "fields.h"

/* A moment is known to some tens of nanoseconds, so this gives the rate to about ten parts in a million. */
#define BASELINE_NS 5000000
#define MOST_NS 0x1p62

double cpu_freq_GHz;

/* One instant on both clocks. */
struct moment {
    uint64_t ticks, ns;
};

static struct moment loaded;
static double settled_ns_per_tick; /* 0 until the baseline has passed */

/* The narrowest of several tries, since any one may be interrupted. */
static struct moment take_moment(void)
{
    struct moment best = {0};
    uint64_t narrowest = UINT64_MAX;

    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = rdtsc_oai();
        uint64_t ns = lapse_now_ns();
        uint64_t width = rdtsc_oai() - before;

        if (width <= narrowest) {
            narrowest = width;
            best = (struct moment){before + width / 2, ns};
        }
    }
    return best;
}

static double declared_ns_per_tick(void)
{
    uint64_t hertz = 0;

#ifdef __aarch64__
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
#endif
    return hertz ? 1e9 / (double)hertz : 0;
}

__attribute__((constructor)) static void begin_baseline(void)
{
    loaded = take_moment();
    settled_ns_per_tick = declared_ns_per_tick();
}

/* An early figure is rough, but no run is longer than its baseline, so a run is out by no more than a moment is. */
static double measure_ns_per_tick(void)
{
    struct moment now = take_moment();

    if (now.ticks <= loaded.ticks || now.ns <= loaded.ns)
        return 1;

    double measured = (double)(now.ns - loaded.ns) / (double)(now.ticks - loaded.ticks);

    if (now.ns - loaded.ns >= BASELINE_NS)
        poke_real(&settled_ns_per_tick, measured);
    return measured;
}

static double ns_per_tick(void)
{
    double settled = peek_real(&settled_ns_per_tick);

    return settled > 0 ? settled : measure_ns_per_tick();
}

/* The time that passed is measured, so a signal that cuts a sleep short does no harm.
 * Bounded, because a program under a faked clock may never see time pass. */
static void wait_for_baseline(void)
{
    for (int sleeps = 0; sleeps < 1000 && peek_real(&settled_ns_per_tick) == 0; sleeps++) {
        uint64_t passed_ns = lapse_now_ns() - loaded.ns;

        if (passed_ns >= BASELINE_NS)
            return;
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = (long)(BASELINE_NS - passed_ns)}, NULL);
    }
}

double get_cpu_freq_GHz(void)
{
    double known = peek_real(&cpu_freq_GHz);

    if (known > 0)
        return known;
    wait_for_baseline();

    double measured = 1 / ns_per_tick();

    /* Relaxed: it only picks one of several first callers, so that all get the same rate. */
    bool first = __atomic_compare_exchange(&cpu_freq_GHz, &known, &measured, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);

    return first ? measured : known;
}

/* Clamped, because fields that were filled by hand may hold anything. */
static uint64_t to_ns(int64_t ticks, double scale)
{
    double ns = (double)ticks * scale;

    return ns > 0 ? (uint64_t)(int64_t)(ns < MOST_NS ? ns : MOST_NS) : 0;
}

void ticks_add_span(lapse_site *site, oai_cputime_t end, oai_cputime_t duration)
{
    double scale = ns_per_tick();
    uint64_t begin_ns = loaded.ns + to_ns((int64_t)((uint64_t)end - (uint64_t)duration - loaded.ticks), scale);

    lapse_span_add(NULL, site, begin_ns, begin_ns + to_ns(duration, scale), 0);
}
