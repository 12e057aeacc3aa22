/* The printers, on figures that are filled in by hand at two ticks a nanosecond. */
#include "counters.h"

static time_stats_t decode = {.diff = 10000000, .p_time = 25002, .max = 62000, .trials = 400};
static time_stats_t total = {.diff = 40000000, .trials = 1}, subframe = {.diff = 20000000, .trials = 20}, empty;

static void switch_on(void)
{
    opp_enabled = 1;
    cpu_freq_GHz = 2;
}

SCENARIO(prints_each_form)
{
    switch_on();
    print_meas(&empty, "empty", NULL, NULL);
    print_meas(&decode, "decode", NULL, NULL);
    print_meas(&decode, "decode", &total, NULL);
    print_meas(&decode, "decode", &total, &subframe);
    print_meas(&empty, "empty", &total, &subframe);
    print_meas(&decode, "decode", NULL, &subframe);
    print_meas_now(&decode, "decode", stdout);
    print_meas_now(&empty, "empty", stdout);
}

SCENARIO(prints_shares_of_nothing)
{
    switch_on();
    print_meas(&decode, "decode", &empty, &empty);
}

static void *print_rows(void *unused)
{
    for (int row = 0; row < 50; row++)
        print_meas(&decode, "decode", NULL, NULL);
    return unused;
}

SCENARIO(prints_on_two_threads)
{
    switch_on();

    pthread_t thread = start_thread(print_rows, NULL);

    print_rows(NULL);
    pthread_join(thread, NULL);
}

SCENARIO(prints_now_first)
{
    time_stats_t t = {0};

    opp_enabled = 1;
    RUN(&t, 2);
    print_meas_now(&t, "now", stdout);
}

SCENARIO(rewrites_a_log)
{
    char text[1024], *end = text + sizeof text;

    cpu_freq_GHz = 2;
    for (int second = 0; second < 2; second++) {
        char *at = text;

        at += print_meas_log(&decode, "decode", NULL, NULL, at, (size_t)(end - at));
        at += snprintf(at, (size_t)(end - at), "between\n");
        at += print_meas_log(&empty, "empty", NULL, NULL, at, (size_t)(end - at));
        at += print_meas_log(&decode, "decode", NULL, NULL, at, (size_t)(end - at));
        at += print_meas_log(&decode, "decode", &total, &subframe, at, (size_t)(end - at));
        fwrite(text, 1, (size_t)(at - text), stdout);
    }
}

SCENARIO(a_full_log_is_never_overrun)
{
    for (size_t size = 0; size < 400; size++) {
        char text[512];
        size_t used = 0;

        memset(text, '#', sizeof text);
        for (int row = 0; row < 6; row++)
            used += print_meas_log(&decode, "decode", NULL, NULL, text + used, size - used);
        EXPECT(size ? used < size && strlen(text) == used : used == 0);
        EXPECT(used ? text[used - 1] == '\n' : size < 100);
        EXPECT(print_meas_log(&decode, "decode", NULL, NULL, text + size, (size_t)-3) == 0);
        for (size_t at = size; at < sizeof text; at++)
            EXPECT(text[at] == '#');
    }
}
