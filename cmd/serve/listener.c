#include "serve/listener.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static bool resolve(const struct authority *wanted, union address *address)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    int error = getaddrinfo(wanted->host, wanted->port, &hints, &found);

    if (error) {
        cli_say("cannot find the address of '%s': %s", wanted->host, gai_strerror(error));
        return false;
    }
    memcpy(address, found->ai_addr, LESSER(found->ai_addrlen, sizeof *address));
    freeaddrinfo(found);
    return true;
}

/* Returns the socket or -errno. `address` gets the port that the system picked. */
static int listen_at(union address *address)
{
    socklen_t length = address->any.sa_family == AF_INET ? sizeof address->four : sizeof address->six;
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0)
        return -errno;
    /* So that a restart need not wait for the last server's connections to be forgotten. */
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, &address->any, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &address->any, &length) == 0)
        return fd;

    int error = -errno;

    close(fd);
    return error;
}

static void say_why_not(const struct authority *wanted, int error)
{
    char text[AUTHORITY_BYTES];

    authority_join(wanted, text);
    cli_say("cannot listen on %s: %s", text, strerror(-error));
    if (error == -EADDRINUSE)
        cli_say("another program has that port, perhaps another `lapse serve`; choose one with --port, where 0 picks a "
                "free one");
    else if (error == -EACCES)
        cli_say("ports below 1024 are for root; choose a higher one");
    else if (error == -EADDRNOTAVAIL)
        cli_say("the address must be one of this machine's");
}

bool listener_open(struct listener *listener, const struct authority *wanted)
{
    union address address = {0};
    struct authority got = *wanted;

    if (!resolve(wanted, &address))
        return false;
    listener->loopback = address_is_loopback(&address);
    if (!listener->loopback)
        cli_say("warning: %s is not loopback: whoever can reach it can read your programs' names and figures",
                wanted->host);
    listener->fd = listen_at(&address);
    if (listener->fd < 0) {
        say_why_not(wanted, listener->fd);
        return false;
    }
    snprintf(got.port, sizeof got.port, "%u",
             ntohs(address.any.sa_family == AF_INET ? address.four.sin_port : address.six.sin6_port));
    authority_join(&got, listener->authority);
    return true;
}
