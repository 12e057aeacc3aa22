/* Keeps counters from slipping back between scrapes.
 *
 * Ticks become seconds at a rate that the recorder goes on refining, so an idle site's sums wobble in their last
 * digits, and spans beside a bound may change sides. Prometheus would take the least fall for a restart, and count the
 * whole value again. */
#ifndef LAPSE_SERVE_HISTORY_H
#define LAPSE_SERVE_HISTORY_H

#include "serve/subjects.h"

/* The sites of the last scrape. Starts zeroed. */
struct history {
    struct buffer sites; /* struct subject */
    struct map by_key;
};

/* Holds such counters where they were, unless the site has truly started again, and remembers them for next time. */
void history_steady(struct history *history, struct subjects *subjects);

void history_free(struct history *history);

#endif
