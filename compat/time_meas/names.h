/* Gives a track the name that its counter is printed under. */
#ifndef LAPSE_TIME_MEAS_NAMES_H
#define LAPSE_TIME_MEAS_NAMES_H

#include "time_meas.h"

/* The first name in a life stands, except that the counter's own overrules a copy's. Takes a lock, and keeps errno. */
void name_counter(const time_stats_t *ts, const char *name);

#endif
