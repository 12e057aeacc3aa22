/* Hosts and ports, as they are typed and as sockets take them. */
#ifndef LAPSE_SERVE_ADDRESS_H
#define LAPSE_SERVE_ADDRESS_H

#include <netinet/in.h>
#include <sys/socket.h>

#include "os/compiler.h"

#define HOST_BYTES 256
#define AUTHORITY_BYTES (HOST_BYTES + sizeof "[]:65535")

/* Either part may be empty. */
struct authority {
    char host[HOST_BYTES]; /* without brackets */
    char port[sizeof "65535"];
};

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

/* Reads `length` bytes as HOST or HOST:PORT, with an IPv6 address in brackets. */
bool authority_split(const char *text, size_t length, struct authority *authority);

/* Takes `length` bytes, if they are a number from 0 to 65535. */
bool authority_set_port(struct authority *authority, const char *text, size_t length);

void authority_join(const struct authority *authority, char text[AUTHORITY_BYTES]);

bool address_is_loopback(const union address *address);

#endif
