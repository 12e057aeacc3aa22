#include "serve/routes.h"

#include <string.h>

static int write_front_page(struct scraper *scraper, struct buffer *body)
{
    (void)scraper;
    buffer_add(body, "lapse " LAPSE_VERSION "\n\nThe figures for Prometheus are at /metrics\n");
    return body->failed ? -ENOMEM : 0;
}

static const struct route routes[] = {
    {"/", PLAIN_TEXT, write_front_page},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", scrape},
};

const struct route *route_find(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(routes); index++)
        if (strcmp(routes[index].path, path) == 0)
            return &routes[index];
    return NULL;
}
