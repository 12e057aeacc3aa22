/* The public fields, and the clock. */
#include <limits.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "counters.h"

#define THREADS 4

static void run_for_at_least(time_stats_t *ts, oai_cputime_t ticks)
{
    start_meas(ts);
    ts->in -= ticks;
    stop_meas(ts);
}

SCENARIO(fields_follow_each_stop)
{
    time_stats_t t = {0};

    opp_enabled = 1;
    run_for_at_least(&t, 5000);

    oai_cputime_t first = t.p_time;

    EXPECT(first >= 5000 && t.diff == first && t.max == first && t.trials == 1 && t.meas_flag == 0);
    RUN(&t, 1);
    EXPECT(t.diff == first + t.p_time && t.max == (first > t.p_time ? first : t.p_time) && t.trials == 2);
    EXPECT(t.diff_square == (double)first * (double)first + (double)t.p_time * (double)t.p_time);
}

SCENARIO(nothing_happens_with_the_flag_off)
{
    time_stats_t t = {0}, full = {.diff = 9, .max = 9, .trials = 1};

    EXPECT(opp_enabled == 0 && cpu_freq_GHz == 0 && cpumeas(CPUMEAS_GETSTATE) == 0);
    RUN(&t, 1);
    copy_meas(&t, &full);
    merge_meas(&t, &full);
    print_meas(&full, "full", NULL, NULL);
    print_meas_now(&full, "full", stderr);
    EXPECT(t.in == 0 && t.diff == 0 && t.max == 0 && t.trials == 0);
    EXPECT(cpumeas(CPUMEAS_ENABLE) == 1 && opp_enabled == 1 && cpumeas(CPUMEAS_GETSTATE) == 1 && cpumeas(7) == 1);
    EXPECT(cpumeas(CPUMEAS_DISABLE) == 0 && opp_enabled == 0);
}

SCENARIO(a_second_start_only_moves_the_start)
{
    time_stats_t t = {0};

    opp_enabled = 1;
    start_meas(&t);
    t.in = 1;
    start_meas(&t);
    EXPECT(t.in > 1 && t.meas_flag == 1);
    stop_meas(&t);
    EXPECT(t.trials == 1);
}

SCENARIO(a_stop_with_no_open_run_counts_nothing)
{
    time_stats_t t = {0};

    opp_enabled = 1;
    stop_meas(&t);
    EXPECT(t.trials == 0 && t.diff == 0);
    RUN(&t, 1);
    stop_meas(&t);
    EXPECT(t.trials == 1 && t.diff == t.p_time);
    start_meas(&t);
    reset_meas(&t);
    stop_meas(&t);
    EXPECT(t.trials == 0 && t.diff == 0);
}

SCENARIO(an_open_run_does_not_lower_the_mean)
{
    time_stats_t t = {.diff = 4000, .trials = 1};

    opp_enabled = 1;
    cpu_freq_GHz = 2;
    start_meas(&t);
    EXPECT(t.trials == 1 && get_time_meas_us(&t) == 2);
}

SCENARIO(the_worst_case_is_never_forgotten)
{
    time_stats_t t = {.max = LLONG_MAX};

    opp_enabled = 1;
    RUN(&t, 16384 + 20);
    EXPECT(t.max == LLONG_MAX);
}

SCENARIO(trials_do_not_overflow_and_the_mean_survives)
{
    time_stats_t t = {.diff = 1000LL * INT_MAX, .trials = INT_MAX}, sum = t;

    opp_enabled = 1;
    merge_meas(&sum, &t);
    EXPECT(sum.trials == INT_MAX && sum.diff == t.diff);
    RUN(&t, 1);
    EXPECT(t.trials == 1 << 30 && t.diff == (1000LL * INT_MAX + t.p_time) / 2);
}

SCENARIO(tick_fields_are_64_bits_wide)
{
    time_stats_t t = {.diff = 1LL << 40};

    opp_enabled = 1;
    RUN(&t, 1);
    EXPECT(_Generic(t.in, long long : true, default : false) && t.diff == (1LL << 40) + t.p_time);
}

SCENARIO(the_mean_keeps_its_fraction)
{
    cpu_freq_GHz = 0.5;
    EXPECT(get_time_meas_us(&(time_stats_t){.diff = 125, .trials = 2}) == 0.125);
    EXPECT(get_time_meas_us(&(time_stats_t){.diff = 125}) == 0);
}

SCENARIO(copy_and_merge_keep_the_squares)
{
    time_stats_t a = {.diff = 7, .diff_square = 25, .max = 4, .trials = 2}, b = {.p_time = 1};

    opp_enabled = 1;
    copy_meas(&b, &a);
    EXPECT(b.diff == 7 && b.diff_square == 25 && b.max == 4 && b.trials == 2 && b.p_time == 1);
    merge_meas(&b, &(time_stats_t){.diff = 5, .diff_square = 25, .max = 5, .trials = 1});
    merge_meas(&b, &a);
    EXPECT(b.diff == 19 && b.diff_square == 75 && b.max == 5 && b.trials == 5);
}

SCENARIO(a_reset_zeroes_the_first_seven_fields_only)
{
    time_stats_t t;

    memset(&t, 1, sizeof t);
    reset_meas(&t);
    EXPECT(!t.in && !t.diff && !t.p_time && t.diff_square == 0 && !t.max && !t.trials && !t.meas_flag);
    EXPECT(t.meas_name && t.meas_index && t.meas_enabled && t.tpoolmsg && t.tstatptr);
}

static void ignore(int number)
{
    (void)number;
}

/* Prints how long calibration took under a hail of signals, then one run by the fields and by the system's clock. */
SCENARIO(calibrates)
{
    time_stats_t t = {0};

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);

    uint64_t asked_ns = lapse_now_ns();
    double rate = get_cpu_freq_GHz();

    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    EXPECT(rate == cpu_freq_GHz && rate == get_cpu_freq_GHz());
    opp_enabled = 1;

    uint64_t before_ns = lapse_now_ns();

    start_meas(&t);

    uint64_t started_ns = lapse_now_ns();

    usleep(50000);

    uint64_t stopping_ns = lapse_now_ns();

    stop_meas(&t);
    printf("%f %f %f %f\n", (double)(before_ns - asked_ns), (double)(stopping_ns - started_ns), (double)t.diff / rate,
           (double)(lapse_now_ns() - before_ns));
    name_it(&t, "sleep");
}

static time_stats_t shared[THREADS];
static atomic_int working = THREADS;

static void *work(void *ts)
{
    RUN((time_stats_t *)ts, 20000);
    working--;
    return NULL;
}

SCENARIO(printed_and_reset_while_running)
{
    pthread_t threads[THREADS];

    opp_enabled = 1;
    for (int index = 0; index < THREADS; index++)
        threads[index] = start_thread(work, &shared[index]);
    while (working) {
        name_it(&shared[0], "reset");
        reset_meas(&shared[0]);
        for (int index = 1; index < THREADS; index++)
            name_it(&shared[index], "kept");
    }
    for (int index = 0; index < THREADS; index++) {
        pthread_join(threads[index], NULL);
        name_it(&shared[index], index ? "kept" : "reset");
    }
}
