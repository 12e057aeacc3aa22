/* The sums in a counter. */
#ifndef LAPSE_TIME_MEAS_COUNTER_H
#define LAPSE_TIME_MEAS_COUNTER_H

#include <lapse/lapse.h>

#include "time_meas.h"

/* The fields that add up, each read once, since another thread may change them. */
struct sums {
    oai_cputime_t diff, max;
    double diff_square;
    long long trials;
};

struct sums counter_sums(const time_stats_t *ts);

/* Returns 0 if there are no trials. */
double sums_mean_us(struct sums sums);

/* As stop_meas(), but not gated. The run goes to `site`, or if that is NULL to the counter's track. */
void counter_stop(time_stats_t *ts, oai_cputime_t now, lapse_site *site);

#endif
