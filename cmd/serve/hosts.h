/* The check of the Host header. Without it, a web page could point its own name at this machine and read the figures
 * through the user's browser. */
#ifndef LAPSE_SERVE_HOSTS_H
#define LAPSE_SERVE_HOSTS_H

#include "serve/address.h"

/* "localhost" and loopback addresses always pass. */
struct hosts {
    const char *own;   /* the name that the server was told to listen on */
    const char *names; /* further ones, between commas; may be NULL */
    bool any_address;  /* an address cannot be pointed elsewhere, and a wide server cannot know all of its own */
};

/* Whether `names` is a list of names or addresses, with no ports. */
bool hosts_list_is_sound(const char *names);

/* The port is not compared, since a tunnel changes it. */
bool hosts_allow(const struct hosts *hosts, const char *header);

#endif
