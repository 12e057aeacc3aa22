#include "serve/http.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "serve/routes.h"

#define MOST_CONNECTIONS 32U
#define MOST_PID_DIGITS 9
#define CONNECTION_BYTES ((size_t)16 << 10) /* the request's line and headers must fit in this */
#define HTTP_CONTENT_TOO_LARGE 413          /* libmicrohttpd has renamed it twice */

struct headers {
    const char *host;
    size_t host_count;
    bool announce_body;
};

static enum MHD_Result note_header(void *context, enum MHD_ValueKind kind, const char *key, const char *value)
{
    struct headers *headers = context;

    (void)kind;
    value = value ? value : "";
    if (strcasecmp(key, MHD_HTTP_HEADER_HOST) == 0) {
        headers->host = value;
        headers->host_count++;
    }
    headers->announce_body |= strcasecmp(key, MHD_HTTP_HEADER_TRANSFER_ENCODING) == 0 ||
                              (strcasecmp(key, MHD_HTTP_HEADER_CONTENT_LENGTH) == 0 && strcmp(value, "0") != 0);
    return MHD_YES;
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *content_type,
                               const char *body)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);

    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");

    enum MHD_Result queued = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *reason)
{
    return respond(connection, status, PLAIN_TEXT, reason);
}

/* False if it is there, but no process id. */
static bool read_chosen_pid(struct MHD_Connection *connection, uint32_t *pid)
{
    const char *text = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "pid");

    *pid = text ? (uint32_t)strtoul(text, NULL, 10) : 0;
    return !text || (*pid > 0 && strlen(text) <= MOST_PID_DIGITS && !text[strspn(text, "0123456789")]);
}

static enum MHD_Result serve_route(const struct request *request, struct MHD_Connection *connection,
                                   const struct route *route)
{
    struct buffer body = {0};
    int error = route->write(request, &body);
    const char *text = buffer_text(&body);
    enum MHD_Result result = MHD_NO;

    if (error) {
        buffer_free(&body);
        buffer_printf(&body, "cannot read the running programs: %s; see `lapse doctor`\n", strerror(-error));
        result = refuse(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, buffer_text(&body));
    } else if (!body.failed) {
        result = respond(connection, MHD_HTTP_OK, route->content_type, text);
    }
    buffer_free(&body);
    return result;
}

/* Answering at the first call, which follows the headers, makes libmicrohttpd read no body and then close the
 * connection. So no client keeps one of the few connections between its scrapes. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_bytes, void **request_state)
{
    struct server *server = context;
    const struct route *route = route_find(path);
    struct request request = {.scraper = &server->scraper};
    struct headers headers = {0};

    (void)version, (void)upload, (void)upload_bytes, (void)request_state;
    MHD_get_connection_values(connection, MHD_HEADER_KIND, note_header, &headers);
    if (headers.host_count != 1)
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "a request needs one Host header\n");
    if (!hosts_allow(&server->hosts, headers.host))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "this Host is not allowed; if it is yours, use: lapse serve --allow-host NAME\n");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are allowed\n");
    if (headers.announce_body)
        return refuse(connection, HTTP_CONTENT_TOO_LARGE, "a request may have no body\n");
    if (!route)
        return refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such page; try / or /metrics\n");
    if (!read_chosen_pid(connection, &request.chosen_pid))
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "pid must be the id of a process\n");
    return serve_route(&request, connection, route);
}

bool http_start(struct server *server, int listening_fd)
{
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listening_fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, server->idle_timeout_s, NULL},
        {MHD_OPTION_END, 0, NULL},
    };

    /* At its limit of connections the thread does not watch the socket, so only the channel (ITC) can wake it to stop.
     */
    server->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, server,
                                      MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return server->daemon != NULL;
}

void http_stop(struct server *server)
{
    MHD_stop_daemon(server->daemon);
    history_free(&server->scraper.history);
}
