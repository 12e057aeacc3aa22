/* The pages. Their paths are permanent. */
#ifndef LAPSE_SERVE_ROUTES_H
#define LAPSE_SERVE_ROUTES_H

#include "serve/scrape.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

struct request {
    struct scraper *scraper;
    uint32_t chosen_pid; /* from ?pid=, or 0 */
};

struct route {
    const char *path, *content_type;
    int (*write)(const struct request *request, struct buffer *body); /* returns 0 or -errno */
};

/* NULL if there is no such page. */
const struct route *route_find(const char *path);

#endif
