/* One reading of the running programs, as Prometheus wants it. */
#ifndef LAPSE_SERVE_SCRAPE_H
#define LAPSE_SERVE_SCRAPE_H

#include "serve/history.h"

/* For one thread at a time. */
struct scraper {
    uint32_t pid; /* as for recorders_find() */
    size_t most_series;
    struct history history;
};

/* Appends the text of /metrics. Returns 0 or -errno. */
int scrape(struct scraper *scraper, struct buffer *out);

#endif
