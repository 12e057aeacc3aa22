/* What `lapse serve` makes of a request. libmicrohttpd parses it, so here a stand-in hands over its parts, and no
 * socket is opened. */
#include <microhttpd.h>
#include <strings.h>

#include "fuzz.h"
#include "serve/address.h"
#include "serve/http.h"

enum part {
    METHOD,
    PATH,
    HOST,
    PID,
    OTHER_KEY,
    OTHER_VALUE,
    ALLOWED_HOSTS,
    PARTS
};

struct MHD_Connection {
    char *parts[PARTS];
    unsigned status;
};

static MHD_AccessHandlerCallback answer;
static struct server server = {.hosts.own = "own", .scraper.most_series = 100};

struct MHD_Daemon *MHD_start_daemon(unsigned flags, uint16_t port, MHD_AcceptPolicyCallback apc, void *apc_cls,
                                    MHD_AccessHandlerCallback dh, void *dh_cls, ...)
{
    (void)flags, (void)port, (void)apc, (void)apc_cls;
    answer = dh;
    return dh_cls;
}

void MHD_stop_daemon(struct MHD_Daemon *daemon)
{
    (void)daemon;
}

int MHD_get_connection_values(struct MHD_Connection *connection, enum MHD_ValueKind kind, MHD_KeyValueIterator iterator,
                              void *iterator_cls)
{
    iterator(iterator_cls, kind, "Host", connection->parts[HOST]);
    iterator(iterator_cls, kind, connection->parts[OTHER_KEY], connection->parts[OTHER_VALUE]);
    return 2;
}

const char *MHD_lookup_connection_value(struct MHD_Connection *connection, enum MHD_ValueKind kind, const char *key)
{
    (void)kind, (void)key;
    return *connection->parts[PID] ? connection->parts[PID] : NULL;
}

struct MHD_Response *MHD_create_response_from_buffer(size_t size, void *buffer, enum MHD_ResponseMemoryMode mode)
{
    (void)size, (void)mode;
    return buffer;
}

enum MHD_Result MHD_add_response_header(struct MHD_Response *response, const char *header, const char *content)
{
    (void)response, (void)header, (void)content;
    return MHD_YES;
}

enum MHD_Result MHD_queue_response(struct MHD_Connection *connection, unsigned status_code,
                                   struct MHD_Response *response)
{
    (void)response;
    connection->status = status_code;
    return MHD_YES;
}

void MHD_destroy_response(struct MHD_Response *response)
{
    (void)response;
}

static void seed_requests(void)
{
    static const char *const texts[] = {"GET\f/metrics\flocalhost:9464", "HEAD\f/page-data\f[::ffff:127.0.0.1]:80\f12",
                                        "GET\f/metrics\fnode7\f\fContent-Length\f0\fnode7, [fe80::1]",
                                        "PUT\f/x\f127.0.0.1\f\fTransfer-Encoding\fchunked"};

    REQUIRE(http_start(&server, -1));
    seed_add_texts(texts, COUNT_OF(texts));
}

/* A name, unlike an address, passes only if it was allowed. */
static bool may_pass(const char *header, const char *allowed)
{
    struct authority asked;

    if (!authority_split(header, strlen(header), &asked) || !*asked.host)
        return false;

    bool is_loopback = strncmp(asked.host, "127.", 4) == 0 && !asked.host[strspn(asked.host, "0123456789.")];

    return is_loopback || strchr(asked.host, ':') || strcasecmp(asked.host, "localhost") == 0 ||
           strcasecmp(asked.host, server.hosts.own) == 0 || (allowed && strcasestr(allowed, asked.host));
}

TARGET(request, seed_requests, false)
{
    struct MHD_Connection connection = {0};
    char **parts = connection.parts;

    for (size_t part = 0; part < PARTS; part++)
        parts[part] = take_part(&input, '\f');
    server.hosts.names = hosts_list_is_sound(parts[ALLOWED_HOSTS]) ? parts[ALLOWED_HOSTS] : NULL;
    REQUIRE(answer(&server, &connection, parts[PATH], parts[METHOD], "HTTP/1.1", NULL, &(size_t){0}, NULL) == MHD_YES);
    if (connection.status == MHD_HTTP_OK) {
        REQUIRE(strcmp(parts[METHOD], "GET") == 0 || strcmp(parts[METHOD], "HEAD") == 0);
        REQUIRE(!parts[PID][strspn(parts[PID], "0123456789")]);
        REQUIRE(may_pass(parts[HOST], server.hosts.names));
    } else {
        REQUIRE(connection.status >= MHD_HTTP_BAD_REQUEST && connection.status < MHD_HTTP_INTERNAL_SERVER_ERROR);
    }
    for (size_t part = 0; part < PARTS; part++)
        free(parts[part]);
}
