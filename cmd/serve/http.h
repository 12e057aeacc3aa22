/* The HTTP server: its limits, and which requests reach a route. One thread of its own answers them in turn. */
#ifndef LAPSE_SERVE_HTTP_H
#define LAPSE_SERVE_HTTP_H

#include "serve/hosts.h"
#include "serve/scrape.h"

/* From http_start() to http_stop(), this belongs to the server's thread. */
struct server {
    struct hosts hosts;
    struct scraper scraper;
    unsigned idle_timeout_s;
    struct MHD_Daemon *daemon;
};

/* Takes over the listening socket. */
bool http_start(struct server *server, int listening_fd);

void http_stop(struct server *server);

#endif
