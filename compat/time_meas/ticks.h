/* From ticks of rdtsc_oai() to time. */
#ifndef LAPSE_TIME_MEAS_TICKS_H
#define LAPSE_TIME_MEAS_TICKS_H

#include <lapse/lapse.h>

#include "time_meas.h"

/* Adds a run at the top of the profile's tree, since nothing makes counters nest. Never waits for calibration. */
void ticks_add_span(lapse_site *site, oai_cputime_t end, oai_cputime_t duration);

#endif
