/* What a call to an instrumented function costs under `lapse run`, over the same call inside a span placed by hand.
 * Build it with -finstrument-functions, and run it with --exclude-functions excluded. */
#include <lapse/lapse.h>

#include <stdio.h>
#include <time.h>

#include "median.h"

#define UNSEEN __attribute__((no_instrument_function))
#define APART __attribute__((noinline))
#define ROUNDS 101
#define CALLS 50000

static UNSEEN APART void by_hand(void)
{
    LAPSE_SCOPE("by hand");
    __asm__ volatile("");
}

static APART void instrumented(void)
{
    __asm__ volatile("");
}

static APART void excluded(void)
{
    __asm__ volatile("");
}

static UNSEEN double cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static APART double call_ns(void (*function)(void))
{
    double start_ns = cpu_ns();

    for (int call = 0; call < CALLS; call++)
        function();
    return (cpu_ns() - start_ns) / CALLS;
}

static void compare(const char *what, void (*function)(void))
{
    double ratios[ROUNDS], spans_ns[ROUNDS], calls_ns[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        spans_ns[round] = call_ns(by_hand);
        calls_ns[round] = call_ns(function);
        ratios[round] = calls_ns[round] / spans_ns[round];
    }
    printf("%s: %.2f times a span (%.1f ns and %.1f ns)\n", what, median(ratios, ROUNDS), median(calls_ns, ROUNDS),
           median(spans_ns, ROUNDS));
}

int main(void)
{
    compare("a function", instrumented);
    compare("an excluded function", excluded);
    return 0;
}
