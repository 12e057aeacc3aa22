/* The listening socket. It is made here and not by libmicrohttpd, which would not say why it could not be. */
#ifndef LAPSE_SERVE_LISTENER_H
#define LAPSE_SERVE_LISTENER_H

#include "serve/address.h"

struct listener {
    int fd;
    bool loopback;
    char authority[AUTHORITY_BYTES]; /* with the port that it got */
};

/* Warns of an address that is not loopback. Returns false after saying what is wrong. */
bool listener_open(struct listener *listener, const struct authority *wanted);

#endif
