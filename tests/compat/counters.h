/* What the time_meas scenarios share. */
#ifndef LAPSE_TESTS_COUNTERS_H
#define LAPSE_TESTS_COUNTERS_H

#include "scenario.h"
#include "time_meas.h"

#define EXPECT(condition) require(condition, #condition)

/* A macro, so that each use is a place of its own. */
#define RUN(ts, times)                               \
    for (long run = 0; run < (long)(times); run++) { \
        start_meas(ts);                              \
        stop_meas(ts);                               \
    }

/* Gives the name to the profile, and prints nothing. */
static inline void name_it(const time_stats_t *ts, const char *name)
{
    char text[512];

    print_meas_log(ts, name, NULL, NULL, text, sizeof text);
}

#endif
