#include "serve/hosts.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

static bool read_address(const char *host, union address *address)
{
    address->any.sa_family = strchr(host, ':') ? AF_INET6 : AF_INET;
    if (address->any.sa_family == AF_INET6)
        return inet_pton(AF_INET6, host, &address->six.sin6_addr) == 1;
    return inet_pton(AF_INET, host, &address->four.sin_addr) == 1;
}

/* Moves `*list` past its first entry, and to NULL after the last. Returns false if the entry is no bare host. */
static bool take_name(const char **list, struct authority *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:";
    const char *entry = *list + strspn(*list, " ");
    size_t length = strcspn(entry, ",");

    *list = entry[length] ? entry + length + 1 : NULL;
    return authority_split(entry, length, name) && !name->port[0] && name->host[0] &&
           !name->host[strspn(name->host, allowed)];
}

bool hosts_list_is_sound(const char *names)
{
    struct authority name;

    while (names)
        if (!take_name(&names, &name))
            return false;
    return true;
}

static bool is_listed(const char *names, const char *host)
{
    struct authority name;

    while (names)
        if (take_name(&names, &name) && strcasecmp(name.host, host) == 0)
            return true;
    return false;
}

bool hosts_allow(const struct hosts *hosts, const char *header)
{
    struct authority asked;
    union address address = {0};

    if (!authority_split(header, strlen(header), &asked))
        return false;
    if (read_address(asked.host, &address) && (hosts->any_address || address_is_loopback(&address)))
        return true;
    return strcasecmp(asked.host, "localhost") == 0 || strcasecmp(asked.host, hosts->own) == 0 ||
           is_listed(hosts->names, asked.host);
}
