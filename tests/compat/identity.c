/* Which row of the profile a counter's runs end up in. Each counter runs a number of times that gives it away. */
#include "counters.h"

/* Stands for a stack slot, which keeps what its last user left. */
static time_stats_t slot;

static void live(const char *name, long runs)
{
    reset_meas(&slot);
    RUN(&slot, runs);
    if (name)
        name_it(&slot, name);
}

SCENARIO(names_late)
{
    time_stats_t first = {0}, second = {0}, never_printed = {0};

    opp_enabled = 1;
    start_meas(&first);
    start_meas(&second);
    stop_meas(&first);
    stop_meas(&second);
    RUN(&first, 99);
    RUN(&never_printed, 3);
    print_meas(&first, "first", NULL, NULL);
    name_it(&second, "second");
    name_it(&second, "second again");
    RUN(&first, 100);
    wait_for_test();
}

SCENARIO(resets_garbage)
{
    time_stats_t other = {0}, t;

    opp_enabled = 1;
    RUN(&other, 1);
    for (int byte = 0; byte < 256; byte += 51) {
        memset(&t, byte, sizeof t);
        name_it(&t, "garbage");
        reset_meas(&t);
        RUN(&t, 10);
        name_it(&t, "reset");
        memset(&t, byte, sizeof t);
        t.diff = t.trials = t.meas_flag = 0;
        RUN(&t, 100);
        name_it(&t, "zeroed by hand");
    }
    name_it(&other, "other");
}

/* Each argument is a life at one address and place: NAME, or "-" to go unprinted. */
SCENARIO(reuses_an_address)
{
    opp_enabled = 1;
    for (; *arguments; arguments++)
        live(strcmp(*arguments, "-") == 0 ? NULL : *arguments, 1);
}

SCENARIO(is_reset_for_ever)
{
    opp_enabled = 1;
    for (int second = 0; second < 20000; second++)
        live("periodic", 2);
    live(NULL, 2);
}

SCENARIO(reuses_a_slot_by_hand)
{
    opp_enabled = 1;
    live(NULL, 3);
    slot.diff = -1;
    name_it(&slot, "filled by hand");
    slot.diff = slot.trials = 0;
    RUN(&slot, 5);
    name_it(&slot, "zeroed by hand");
}

static __attribute__((noinline)) time_stats_t measured(long runs)
{
    time_stats_t local = {0};

    RUN(&local, runs);
    slot = local;
    return slot;
}

SCENARIO(copies)
{
    opp_enabled = 1;

    time_stats_t a = measured(1), b = measured(2), original = {0}, copy = {0};

    name_it(&a, "returned first");
    name_it(&b, "returned second");
    RUN(&original, 4);
    copy = original;
    name_it(&copy, "copy");
    RUN(&copy, 8);
    name_it(&copy, "copy");
    name_it(&original, "original");
    reset_meas(&original);
    RUN(&original, 16);
    copy_meas(&copy, &original);
    name_it(&copy, "by copy_meas");
}

SCENARIO(adds_up)
{
    time_stats_t part = {0}, other = {0}, sum;

    opp_enabled = 1;
    RUN(&part, 2);
    RUN(&other, 3);
    other.diff++;
    sum = part;
    sum.diff += other.diff;
    name_it(&sum, "summed by hand");
    sum = part;
    merge_meas(&sum, &other);
    name_it(&sum, "merged");
}

/* As the thread pool does, with runs of 1 to 100 ms. */
SCENARIO(merges_jobs)
{
    time_stats_t jobs = {0};

    opp_enabled = 1;
    for (int ms = 1; ms <= 100; ms++) {
        time_stats_t job = {.in = (oai_cputime_t)rdtsc_oai(), .trials = 1};

        job.diff = job.max = (oai_cputime_t)(ms * 1e6 * get_cpu_freq_GHz());
        merge_meas(&jobs, &job);
    }
    name_it(&jobs, "jobs");
}

SCENARIO(has_too_many_counters)
{
    static time_stats_t crowd[70000];

    opp_enabled = 1;
    for (int index = 0; index < 70000; index++)
        RUN(&crowd[index], 1);
    name_it(&crowd[0], "early");
    name_it(&crowd[69999], "late");
    live("elsewhere", 1);
}

SCENARIO(starts_recording_late)
{
    time_stats_t t = {0};

    opp_enabled = 1;
    RUN(&t, 5);
    EXPECT(lapse_start(&(lapse_start_options){.output = "out.lapse"}) == 0);
    RUN(&t, 2);
    name_it(&t, "late");
    EXPECT(t.trials == 7);
}
