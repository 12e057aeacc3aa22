/* What a span costs, as ratios. In each round a case and its yardstick run back to back; the figure is the median of
 * the rounds' ratios. Each gear gets a process of its own, and the profile is checked to hold every span. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <lapse/lapse.h>

#include "median.h"
#include "os/counter.h"

#define ROUNDS 101
#define SPANS 160000
#define DEPTH 16
#define SIBLINGS 1000
#define NAMES 8
#define WATCHED_GAP_NS 50000
#define CASE static __attribute__((noinline, aligned(64))) void

/* Stands for the work in a span. It keeps the compiler from merging iterations. */
#define WORK() __asm__ volatile("" ::: "memory")

static lapse_site *siblings[SIBLINGS];
static char names[NAMES][48];

CASE two_bare_reads(void)
{
    for (int span = 0; span < SPANS; span++) {
        counter_read();
        counter_read();
    }
}

CASE two_ordered_reads(void)
{
    for (int span = 0; span < SPANS; span++) {
        counter_fence();
        counter_read();
        counter_fence();
        counter_read();
    }
}

CASE two_system_reads(void)
{
    struct timespec now;

    for (int span = 0; span < SPANS; span++) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

CASE simple(void)
{
    for (int span = 0; span < SPANS; span++) {
        LAPSE_SCOPE("simple");
        WORK();
    }
}

CASE with_deadline(void)
{
    for (int span = 0; span < SPANS; span++) {
        LAPSE_SCOPE("with deadline", .deadline_ns = 500000);
        WORK();
    }
}

CASE chained(void)
{
    LAPSE_BEGIN("chained");
    for (int span = 1; span < SPANS; span++) {
        WORK();
        LAPSE_NEXT("chained");
    }
    LAPSE_END();
}

#define FOUR_SCOPES(name) \
    LAPSE_SCOPE(name);    \
    LAPSE_SCOPE(name);    \
    LAPSE_SCOPE(name);    \
    LAPSE_SCOPE(name)

/* Goes down through all the levels and up again, so that every level's node is in use. */
CASE deep(void)
{
    for (int span = 0; span < SPANS; span += DEPTH) {
        FOUR_SCOPES("deep");
        FOUR_SCOPES("deep");
        FOUR_SCOPES("deep");
        FOUR_SCOPES("deep");
        WORK();
    }
}

CASE among_siblings(void)
{
    for (int span = 0; span < SPANS; span += SIBLINGS) {
        for (int sibling = 0; sibling < SIBLINGS; sibling++) {
            lapse_scope scope = lapse_scope_begin(siblings[sibling]);

            WORK();
            lapse_scope_end(scope);
        }
    }
}

/* The names take turns, and differ only in their last byte. */
CASE named_at_run_time(void)
{
    for (int span = 0; span < SPANS; span++) {
        lapse_push(names[span % NAMES]);
        WORK();
        lapse_pop();
    }
}

static double time_ns(void (*run)(void))
{
    uint64_t start_ns = lapse_now_ns();

    run();
    return (double)(lapse_now_ns() - start_ns) / SPANS;
}

static pthread_barrier_t barrier;
static void (*partner_case)(void);

static void *partner(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&barrier);
        if (!partner_case)
            return unused;
        partner_case();
        pthread_barrier_wait(&barrier);
    }
}

static double time_with_partner_ns(void (*run)(void), void (*beside)(void))
{
    partner_case = beside;
    pthread_barrier_wait(&barrier);

    double ns = time_ns(run);

    pthread_barrier_wait(&barrier);
    return ns;
}

struct comparison {
    const char *name;
    void (*run)(void);
    const char *yardstick_name;
    void (*yardstick)(void);
    double target;        /* 0 for none */
    void (*beside)(void); /* on a second thread, while the case runs */
};

static void compare(const char *gear, const struct comparison *comparison)
{
    double ratios[ROUNDS], times[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        double yardstick_ns = time_ns(comparison->yardstick);

        times[round] =
            comparison->beside ? time_with_partner_ns(comparison->run, comparison->beside) : time_ns(comparison->run);
        ratios[round] = times[round] / yardstick_ns;
    }
    qsort(ratios, ROUNDS, sizeof *ratios, rising);
    qsort(times, ROUNDS, sizeof *times, rising);
    printf("%-8s %-21s %6.1f ns  %5.3f (%5.3f to %5.3f) x %-19s", gear, comparison->name, times[ROUNDS / 2],
           ratios[ROUNDS / 2], ratios[ROUNDS / 4], ratios[3 * ROUNDS / 4], comparison->yardstick_name);
    if (comparison->target > 0)
        printf(" %4.2f %s", comparison->target, ratios[ROUNDS / 2] <= comparison->target ? "met" : "MISSED");
    printf("\n");
    fflush(stdout);
}

/* What a span with a deadline costs when it is the first for a while, and so is watched. */
static void measure_watched(const char *gear)
{
    double costs[2][ROUNDS * 10];
    lapse_site *sites[] = {lapse_site_get("seldom", NULL),
                           lapse_site_get("watched", &(lapse_site_options){.deadline_ns = 500000})};

    for (int round = 0; round < ROUNDS * 10; round++) {
        for (int site = 0; site < 2; site++) {
            uint64_t start_ns = lapse_now_ns() + WATCHED_GAP_NS;

            while (lapse_now_ns() < start_ns)
                continue;
            start_ns = lapse_now_ns();
            lapse_scope_end(lapse_scope_begin(sites[site]));
            costs[site][round] = (double)(lapse_now_ns() - start_ns);
        }
    }
    qsort(costs[0], COUNT_OF(costs[0]), sizeof **costs, rising);
    qsort(costs[1], COUNT_OF(costs[1]), sizeof **costs, rising);
    printf("%-8s %-21s %6.1f ns  more than one with no deadline\n", gear, "a watched start",
           costs[1][COUNT_OF(costs[1]) / 2] - costs[0][COUNT_OF(costs[0]) / 2]);
    fflush(stdout);
}

static bool recorded_everything(const char *name, uint64_t count)
{
    lapse_snapshot *snapshot;
    lapse_figures figures = {0};

    if (lapse_snapshot_take(&snapshot) == 0)
        lapse_snapshot_find(snapshot, name, &figures);
    lapse_snapshot_free(snapshot);
    if (figures.count != count)
        fprintf(stderr, "'%s' ran %llu times, but the profile has %llu\n", name, (unsigned long long)count,
                (unsigned long long)figures.count);
    return figures.count == count;
}

static bool compare_variations(const char *gear)
{
    static const struct comparison variations[] = {
        {"with a deadline", with_deadline, "the simple span", simple, 0, NULL},
        {"on 2 threads", simple, "the simple span", simple, 1.25, simple},
        {"16 deep", deep, "the simple span", simple, 1.25, NULL},
        {"among 1,000 siblings", among_siblings, "the simple span", simple, 1.25, NULL},
        {"40-byte run-time name", named_at_run_time, "the simple span", simple, 1.6, NULL},
    };
    const uint64_t spans = (uint64_t)ROUNDS * SPANS;
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, partner, NULL);
    for (size_t index = 0; index < COUNT_OF(variations); index++)
        compare(gear, &variations[index]);
    compare(gear, &(struct comparison){"LAPSE_NEXT", chained, "two bare reads", two_bare_reads,
                                       strcmp(gear, "fast") == 0 ? 0.6 : 0, NULL});
    measure_watched(gear);
    partner_case = NULL;
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    return recorded_everything("deep", spans) && recorded_everything("chained", spans) &&
           recorded_everything("sibling 7", spans / SIBLINGS) && recorded_everything(names[0], spans / NAMES);
}

static bool measure_gear(const char *gear, const struct comparison *comparisons, size_t count, bool with_variations)
{
    int status = 1;
    pid_t child = fork();

    if (child == 0) {
        setenv("LAPSE_CLOCK", gear, true);
        if (lapse_start(NULL) != 0)
            exit(1);
        for (size_t index = 0; index < count; index++)
            compare(gear, &comparisons[index]);
        exit(
            !(recorded_everything("simple", count * ROUNDS * SPANS) && (!with_variations || compare_variations(gear))));
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* In a process that the caller has set up, as with `lapse run --trace`. */
static bool measure_as_set_up(const char *variant)
{
    static const struct comparison traced = {"a traced span", simple, "two bare reads", two_bare_reads, 1.5, NULL};
    static const struct comparison deadline = {"with a deadline", with_deadline, "the simple span", simple, 0, NULL};
    static const struct comparison sampled = {"a sampled span", simple, "two bare reads", two_bare_reads, 0.3, NULL};

    if (strcmp(variant, "traced") == 0) {
        compare("fast", &traced);
    } else if (strcmp(variant, "sampled") == 0) {
        compare("budget", &sampled);
    } else {
        compare("fast", &deadline);
        measure_watched("fast");
    }
    return recorded_everything("simple", (uint64_t)ROUNDS * SPANS);
}

int main(int count, char **words)
{
    static const struct comparison off = {"a span", simple, "two bare reads", two_bare_reads, 0.05, NULL};
    static const struct comparison fast = {"a span", simple, "two bare reads", two_bare_reads, 1.08, NULL};
    static const struct comparison plain = {"a span", simple, "two bare reads", two_bare_reads, 0, NULL};
    static const struct comparison system = {"a span", simple, "two clock_gettime", two_system_reads, 0, NULL};
    static const struct comparison ordered[] = {
        {"a span", simple, "two ordered reads", two_ordered_reads, 1.2, NULL},
        {"a span", simple, "two clock_gettime", two_system_reads, 1, NULL},
    };

    if (count > 1)
        return !measure_as_set_up(words[1]);
    if (lapse_recording()) {
        fprintf(stderr, "run this on its own, without LAPSE_OUT or `lapse run`\n");
        return 1;
    }
    for (int sibling = 0; sibling < SIBLINGS; sibling++) {
        snprintf(names[0], sizeof names[0], "sibling %d", sibling);
        siblings[sibling] = lapse_site_get(names[0], NULL);
    }
    for (int name = 0; name < NAMES; name++)
        snprintf(names[name], sizeof names[name], "solver::preconditioner::apply::level::0%d", name);
    printf("%-8s %-21s %9s  %-44s %s\n", "gear", "case", "each", "ratio (middle half of the rounds)", "target");
    compare("off", &off);
    return !(measure_gear("fast", &fast, 1, true) && measure_gear("ordered", ordered, COUNT_OF(ordered), true) &&
             measure_gear("auto", &plain, 1, false) && measure_gear("system", &system, 1, false));
}
