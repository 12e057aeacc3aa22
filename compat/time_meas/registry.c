/* Registered counters and their messages. Adding a run up costs less than queueing it would, so the sender does it:
 * there is no thread to fall behind, and no queue to fill. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "counter.h"
#include "fields.h"
#include "lock.h"

#define CAPACITY_VARIABLE "TIME_MEAS_MAX_CPUMEASUR"
#define DEFAULT_CAPACITY 100
#define MOST_CAPACITY 65536

struct registered {
    time_stats_t counter;
    time_stats_msg_t message; /* for the caller to set displayFunc in */
};

/* The lock guards the table, but not the figures in its counters. */
static struct registered *table;
static int capacity, count;

static int wanted_capacity(void)
{
    const char *text = secure_getenv(CAPACITY_VARIABLE);
    char *end;

    if (!text || !text[0])
        return DEFAULT_CAPACITY;

    long wanted = strtol(text, &end, 10);

    if (!*end && wanted >= 1 && wanted <= MOST_CAPACITY)
        return (int)wanted;
    fprintf(stderr, "lapse: " CAPACITY_VARIABLE " must be a number from 1 to %d; using %d\n", MOST_CAPACITY,
            DEFAULT_CAPACITY);
    return DEFAULT_CAPACITY;
}

void init_meas(void)
{
    int wanted = wanted_capacity();

    take_lock();
    if (!table) {
        table = calloc((size_t)wanted, sizeof *table);
        capacity = table ? wanted : 0;
    }
    drop_lock();
}

void end_meas(void)
{
    take_lock();
    for (int index = 0; index < count; index++)
        free(table[index].counter.meas_name);
    free(table);
    table = NULL;
    capacity = count = 0;
    drop_lock();
}

time_stats_t *register_meas(const char *name)
{
    time_stats_t *ts = NULL;

    take_lock();

    char *copy = name && count < capacity ? strdup(name) : NULL;

    if (copy) {
        ts = &table[count].counter;
        *ts = (time_stats_t){.meas_name = copy, .meas_index = count, .tstatptr = &table[count].message};
        count++;
        lapse_site_get(copy, NULL); /* now, so that the first stop only has to find it */
    }
    drop_lock();
    return ts;
}

static void start(time_stats_t *ts, oai_cputime_t now)
{
    poke(ts->in, now);
    poke(ts->meas_flag, 1);
}

static void stop(time_stats_t *ts, oai_cputime_t now)
{
    counter_stop(ts, now, ts->meas_name && lapse_recording() ? lapse_site_get(ts->meas_name, NULL) : NULL);
}

/* For the messages that change one counter. */
static void apply(time_stats_t *ts, int msgid, oai_cputime_t now)
{
    if (msgid == TIMESTAT_MSGID_ENABLE) {
        poke(ts->meas_enabled, 1);
    } else if (msgid == TIMESTAT_MSGID_DISABLE) {
        poke(ts->meas_enabled, 0);
        poke(ts->meas_flag, 0);
    } else if (msgid == TIMESTAT_MSGID_START && peek(ts->meas_enabled)) {
        start(ts, now);
    } else if (msgid == TIMESTAT_MSGID_STOP && peek(ts->meas_enabled)) {
        stop(ts, now);
    }
}

static void apply_by_id(const time_stats_msg_t *message)
{
    int id = message->timestat_id;

    take_lock();
    if (id >= 0 && id < count)
        apply(&table[id].counter, message->msgid, message->ts);
    if (id < 0 && (message->msgid == TIMESTAT_MSGID_ENABLE || message->msgid == TIMESTAT_MSGID_DISABLE))
        for (int index = 0; index < count; index++)
            apply(&table[index].counter, message->msgid, 0);
    drop_lock();
}

/* Returns whether there is such a counter. `print` gets a copy of the name, since it may even end the table. */
static bool display_one(int id, meas_printfunc_t print)
{
    take_lock();

    char *name = id < count ? strdup(table[id].counter.meas_name) : NULL;
    struct sums sums = name ? counter_sums(&table[id].counter) : (struct sums){0};

    drop_lock();
    if (!name)
        return false;
    print("%s: %15.3f us ", name, sums_mean_us(sums));
    free(name);
    return true;
}

static void display(int id, meas_printfunc_t print)
{
    if (id >= 0)
        display_one(id, print);
    else
        for (int index = 0; display_one(index, print); index++)
            continue;
}

void lapse_time_meas_post(const time_stats_msg_t *message)
{
    if (message->msgid == TIMESTAT_MSGID_END)
        end_meas();
    else if (message->msgid != TIMESTAT_MSGID_DISPLAY)
        apply_by_id(message);
    else if (message->displayFunc)
        display(message->timestat_id, message->displayFunc);
}

void send_meas(time_stats_t *ts, int msgid)
{
    if (!ts || (!peek(ts->meas_enabled) && msgid != TIMESTAT_MSGID_ENABLE))
        return;
    if (msgid == TIMESTAT_MSGID_END)
        end_meas();
    else if (msgid != TIMESTAT_MSGID_DISPLAY)
        apply(ts, msgid, (oai_cputime_t)rdtsc_oai());
    else if (ts->tstatptr && ts->tstatptr->displayFunc)
        display(ts->meas_index, ts->tstatptr->displayFunc);
}
