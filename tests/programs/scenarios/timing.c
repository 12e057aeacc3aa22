/* The real clock against the system's. Each prints bounds that hold however the machine is loaded. */
#include <inttypes.h>

#include "scenario.h"

/* Prints the system's time just inside and just outside one span of a second. */
SCENARIO(one_second)
{
    lapse_site *site = lapse_site_get("second", NULL);

    run_spans("warm", 1);

    uint64_t before_ns = lapse_now_ns();

    lapse_begin(site);

    uint64_t first_ns = lapse_now_ns();

    sleep(1);

    uint64_t last_ns = lapse_now_ns();

    lapse_end();
    printf("%" PRIu64 " %" PRIu64 "\n", last_ns - first_ns, lapse_now_ns() - before_ns);
}

#define CELLS ((size_t)1 << 25)
#define HOPS 8

/* Each load waits for the one before. Nearly all of the loop's time belongs to the spans. */
SCENARIO(cache_misses)
{
    uint32_t *next = malloc(CELLS * sizeof *next), at = 0;

    require(next, "malloc");
    for (size_t cell = 0; cell < CELLS; cell++)
        next[cell] = (uint32_t)((cell * 1664525 + 1013904223) % CELLS);
    for (int round = 0; round < 100000; round++) {
        LAPSE_SCOPE("round");
        LAPSE_SCOPE("misses");
        for (int hop = 0; hop < HOPS; hop++)
            at = ((volatile uint32_t *)next)[at];
    }
    free(next);
}
