/* Registered counters and their messages. */
#include <stdarg.h>

#include "counters.h"

__attribute__((format(printf, 1, 2))) static void show(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    puts("|");
}

static void post(int msgid, int id, oai_cputime_t ticks)
{
    lapse_time_meas_post(&(time_stats_msg_t){msgid, id, ticks, show});
}

static time_stats_t *enabled(const char *name)
{
    time_stats_t *ts = register_meas(name);

    EXPECT(ts != NULL);
    send_meas(ts, TIMESTAT_MSGID_ENABLE);
    return ts;
}

static void send_runs(time_stats_t *ts, int runs)
{
    for (int run = 0; run < runs; run++) {
        START_MEAS(ts);
        STOP_MEAS(ts);
    }
}

SCENARIO(sends)
{
    char name[] = "sent";

    init_meas();

    time_stats_t *ts = enabled(name);

    name[0] = '?';
    send_runs(ts, 10000);
    STOP_MEAS(ts);
    EXPECT(ts->trials == 10000 && ts->diff >= ts->max && ts->diff_square >= (double)ts->max * (double)ts->max);
    end_meas();
}

SCENARIO(enable_and_disable_are_obeyed)
{
    init_meas();

    time_stats_t *ts = register_meas("switched");

    send_runs(ts, 1);
    EXPECT(!MEASURE_ENABLED(ts) && ts->trials == 0);
    send_meas(ts, TIMESTAT_MSGID_ENABLE);
    send_runs(ts, 2);
    START_MEAS(ts);
    send_meas(ts, TIMESTAT_MSGID_DISABLE);
    send_runs(ts, 4);
    post(TIMESTAT_MSGID_ENABLE, -1, 0);
    STOP_MEAS(ts);
    send_runs(ts, 8);
    post(TIMESTAT_MSGID_DISABLE, ts->meas_index, 0);
    send_runs(ts, 16);
    EXPECT(ts->trials == 10);
}

SCENARIO(the_table_may_be_made_and_ended_in_any_order)
{
    end_meas();
    EXPECT(!register_meas("early"));
    send_runs(NULL, 1);
    for (int round = 0; round < 3; round++) {
        init_meas();
        EXPECT(enabled("first")->meas_index == 0);
        init_meas();
        send_meas(enabled("second"), TIMESTAT_MSGID_END);
        EXPECT(!register_meas("late"));
    }
    post(TIMESTAT_MSGID_END, 0, 0);
}

SCENARIO(displays)
{
    cpu_freq_GHz = 2;
    init_meas();

    time_stats_t *first = enabled(arguments[0]);

    enabled("idle");
    post(TIMESTAT_MSGID_START, 0, 1000);
    post(TIMESTAT_MSGID_STOP, 0, 21000);
    post(TIMESTAT_MSGID_START, 0, 30000);
    post(TIMESTAT_MSGID_STOP, 0, 60000);
    post(TIMESTAT_MSGID_DISPLAY, -1, 0);
    post(TIMESTAT_MSGID_DISPLAY, 1, 0);
    for (int id = 2; id < 1000000; id *= 10) {
        post(TIMESTAT_MSGID_DISPLAY, id, 0);
        post(TIMESTAT_MSGID_START, id, 1);
    }
    send_meas(first, TIMESTAT_MSGID_DISPLAY);
    first->tstatptr->displayFunc = show;
    send_meas(first, TIMESTAT_MSGID_DISPLAY);
}

static void *register_all(void *count)
{
    for (time_stats_t *ts; (ts = register_meas("many")); ++*(int *)count) {
        ts->meas_enabled = 1;
        send_runs(ts, 1);
        EXPECT(ts->trials == 1);
    }
    return NULL;
}

/* Prints how many counters two threads could register between them. */
SCENARIO(fills_the_table)
{
    int ours = 0, theirs = 0;

    init_meas();

    pthread_t thread = start_thread(register_all, &theirs);

    register_all(&ours);
    pthread_join(thread, NULL);
    printf("%d\n", ours + theirs);
    end_meas();
}
