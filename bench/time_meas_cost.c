/* What a start_meas() and stop_meas() pair costs, as a ratio to two bare counter reads. In each round the two run back
 * to back; the figure is the median of the rounds' ratios. The profile is checked to hold every recorded run. */
#include <stdbool.h>
#include <stdlib.h>

#include <lapse/lapse.h>

#include "median.h"
#include "time_meas.h"

#define ROUNDS 101
#define PAIRS 100000
#define CASE static __attribute__((noinline, aligned(64))) void

/* Stands for the work in a run. It keeps the compiler from merging iterations. */
#define WORK() __asm__ volatile("" ::: "memory")

static time_stats_t counter, *registered;

CASE two_bare_reads(void)
{
    for (int pair = 0; pair < PAIRS; pair++) {
        rdtsc_oai();
        WORK();
        rdtsc_oai();
    }
}

CASE start_and_stop(void)
{
    for (int pair = 0; pair < PAIRS; pair++) {
        start_meas(&counter);
        WORK();
        stop_meas(&counter);
    }
}

CASE reset_start_and_stop(void)
{
    time_stats_t job;

    for (int pair = 0; pair < PAIRS; pair++) {
        reset_meas(&job);
        start_meas(&job);
        WORK();
        stop_meas(&job);
    }
}

CASE two_messages(void)
{
    for (int pair = 0; pair < PAIRS; pair++) {
        START_MEAS(registered);
        WORK();
        STOP_MEAS(registered);
    }
}

static double time_ns(void (*run)(void))
{
    uint64_t begin_ns = lapse_now_ns();

    run();
    return (double)(lapse_now_ns() - begin_ns) / PAIRS;
}

static void compare(const char *name, void (*run)(void))
{
    double ratios[ROUNDS], times[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        double yardstick_ns = time_ns(two_bare_reads);

        times[round] = time_ns(run);
        ratios[round] = times[round] / yardstick_ns;
    }
    qsort(ratios, ROUNDS, sizeof *ratios, rising);
    qsort(times, ROUNDS, sizeof *times, rising);
    printf("%-28s %6.1f ns  %5.3f (%5.3f to %5.3f) x two bare reads\n", name, times[ROUNDS / 2], ratios[ROUNDS / 2],
           ratios[ROUNDS / 4], ratios[3 * ROUNDS / 4]);
}

static bool recorded_everything(const char *name)
{
    lapse_snapshot *snapshot;
    lapse_figures figures = {0};

    if (lapse_snapshot_take(&snapshot) == 0)
        lapse_snapshot_find(snapshot, name, &figures);
    lapse_snapshot_free(snapshot);

    bool whole = figures.count == (uint64_t)ROUNDS * PAIRS;

    if (!whole)
        fprintf(stderr, "the profile has only %llu runs of '%s'\n", (unsigned long long)figures.count, name);
    return whole;
}

int main(void)
{
    if (lapse_recording()) {
        fprintf(stderr, "run this on its own, without LAPSE_OUT or `lapse run`\n");
        return 1;
    }
    printf("%-28s %9s  %s\n", "time_meas pair", "each", "ratio (middle half of the rounds)");
    compare("flag off", start_and_stop);
    opp_enabled = 1;
    compare("not recording", start_and_stop);
    init_meas();
    registered = register_meas("registered");
    send_meas(registered, TIMESTAT_MSGID_ENABLE);
    if (!registered || lapse_start(NULL) != 0)
        return 1;
    compare("recording", start_and_stop);
    compare("recording, reset each time", reset_start_and_stop);
    compare("recording, registered", two_messages);
    print_meas_log(&counter, "counter", NULL, NULL, NULL, 0);
    return !(recorded_everything("counter") && recorded_everything("registered"));
}
