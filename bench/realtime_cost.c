/* The tail of a span's cost, and the loads that bench/run traces and watches. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <lapse/lapse.h>

#include "os/counter.h"

#define SAMPLES 5000000
#define SITES 100
#define BURST 1000
#define MATURE_S 15

static lapse_site *sites[SITES];
static uint32_t bare_ticks[SAMPLES], span_ticks[SAMPLES];

static uint64_t fenced_read(void)
{
    counter_fence();
    return counter_read();
}

static int rising(const void *left, const void *right)
{
    return ORDER_OF(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void print_tail(const char *name, uint32_t *ticks, double ns_per_tick)
{
    qsort(ticks, SAMPLES, sizeof *ticks, rising);
    printf("%-18s", name);
    for (size_t one_in = 2; one_in <= 100000; one_in = one_in == 2 ? 100 : one_in * 10) {
        uint32_t percentile = ticks[SAMPLES - SAMPLES / one_in];

        printf(" %8.0f", percentile * ns_per_tick);
    }

    size_t long_ones = 0;

    while (long_ones < SAMPLES && ticks[SAMPLES - 1 - long_ones] * ns_per_tick > 1000)
        long_ones++;
    printf(" %10zu\n", long_ones);
}

static long page_faults(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Each span is timed alone, from outside, in turn with two reads. */
static void sample_tail(const char *title)
{
    uint64_t start_ns = lapse_now_ns(), start_ticks = counter_read();
    long faults = page_faults();

    for (size_t sample = 0; sample < SAMPLES; sample++) {
        uint64_t before = fenced_read();

        fenced_read();
        fenced_read();

        uint64_t between = fenced_read();

        lapse_scope_end(lapse_scope_begin(sites[sample % SITES]));
        span_ticks[sample] = (uint32_t)(fenced_read() - between);
        bare_ticks[sample] = (uint32_t)(between - before);
    }
    double ns_per_tick = (double)(lapse_now_ns() - start_ns) / (double)(counter_read() - start_ticks);

    faults = page_faults() - faults;
    printf("%-18s %8s %8s %8s %8s %8s %10s\n", title, "p50", "p99", "p99.9", "p99.99", "p99.999", "over 1 us");
    print_tail("two reads", bare_ticks, ns_per_tick);
    print_tail("a span", span_ticks, ns_per_tick);
    printf("%ld page faults in %d spans\n", faults, SAMPLES);
}

/* A young process also has each site's first run, and the shortest bins. */
static int measure_tail(void)
{
    if (lapse_start(&(lapse_start_options){.flags = LAPSE_REALTIME}) != 0)
        return 1;
    memset(bare_ticks, 1, sizeof bare_ticks);
    memset(span_ticks, 1, sizeof span_ticks);
    lapse_scope_end(lapse_scope_begin(sites[0]));
    printf("Real-time mode, in ns. The target for p99.99 is under 1000, or no worse than the reads.\n");
    sample_tail("from the start");
    sleep(MATURE_S);
    sample_tail("later");
    return 0;
}

/* Prints the seconds that it took. */
static int flood(uint64_t spans, uint64_t per_second)
{
    uint64_t start_ns = lapse_now_ns();

    for (uint64_t done = 0; done < spans; done += BURST) {
        while (lapse_now_ns() - start_ns < done * 1000000000 / per_second)
            continue;

        LAPSE_SCOPE("burst");

        for (int span = 1; span < BURST; span++) {
            LAPSE_SCOPE("step");
        }
    }
    printf("%f\n", (double)(lapse_now_ns() - start_ns) / 1e9);
    return 0;
}

/* For each line of input, runs spans for a second and prints how many. */
static int run_seconds(void)
{
    while (getchar() != EOF) {
        uint64_t spans = 0;

        for (uint64_t end_ns = lapse_now_ns() + 1000000000; lapse_now_ns() < end_ns; spans += BURST)
            for (int span = 0; span < BURST; span++)
                lapse_scope_end(lapse_scope_begin(sites[span % SITES]));
        printf("%llu\n", (unsigned long long)spans);
        fflush(stdout);
    }
    return 0;
}

int main(int count, char **words)
{
    char name[32];

    for (int site = 0; site < SITES; site++) {
        snprintf(name, sizeof name, "site %d", site);
        sites[site] = lapse_site_get(name, NULL);
    }
    if (count == 2 && strcmp(words[1], "seconds") == 0)
        return run_seconds();
    if (count == 2 && strcmp(words[1], "tail") == 0)
        return measure_tail();
    if (count == 4 && strcmp(words[1], "flood") == 0)
        return flood(strtoull(words[2], NULL, 10), strtoull(words[3], NULL, 10));
    fprintf(stderr, "usage: realtime_cost tail | seconds | flood SPANS PER_SECOND\n");
    return 2;
}
