#include "serve/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool authority_set_port(struct authority *authority, const char *text, size_t length)
{
    if (length == 0 || length >= sizeof authority->port)
        return false;
    memcpy(authority->port, text, length);
    authority->port[length] = '\0';
    return strspn(authority->port, "0123456789") == length && strtoul(authority->port, NULL, 10) <= UINT16_MAX;
}

bool authority_split(const char *text, size_t length, struct authority *authority)
{
    bool bracketed = length > 0 && text[0] == '[';
    const char *end = text + length, *host = text + bracketed;
    const char *host_end = memchr(text, bracketed ? ']' : ':', length);

    *authority = (struct authority){0};
    if (!host_end && !bracketed)
        host_end = end;
    if (!host_end || host_end - host >= HOST_BYTES)
        return false;
    memcpy(authority->host, host, (size_t)(host_end - host));

    const char *rest = host_end + bracketed;

    return rest == end || (*rest == ':' && authority_set_port(authority, rest + 1, (size_t)(end - rest - 1)));
}

void authority_join(const struct authority *authority, char text[AUTHORITY_BYTES])
{
    snprintf(text, AUTHORITY_BYTES, strchr(authority->host, ':') ? "[%s]:%s" : "%s:%s", authority->host,
             authority->port);
}

bool address_is_loopback(const union address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;

    const struct in6_addr *six = &address->six.sin6_addr;

    return IN6_IS_ADDR_LOOPBACK(six) || (IN6_IS_ADDR_V4MAPPED(six) && six->s6_addr[12] == IN_LOOPBACKNET);
}
