/* lapse serve: reads the options, and runs the server until it is told to stop. */
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

#include "cli.h"
#include "live/recorders.h"
#include "serve/http.h"
#include "serve/listener.h"

#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_PORT "5277"
#define DEFAULT_MOST_SERIES "50000"
#define DEFAULT_IDLE_TIMEOUT "10s"
#define LONGEST_IDLE_TIMEOUT_S 86400

static const char help[] =
    "Usage: lapse serve [OPTIONS] [PID]\n\n"
    "Shows running programs to a browser, at /, and to Prometheus, at /metrics, until Ctrl-C.\n"
    "With a PID, those of that process and all under it; without, those of all your programs.\n\n"
    "  --listen [ADDRESS:]PORT   where to listen; the default is " DEFAULT_HOST ":" DEFAULT_PORT "\n"
    "  -p, --port PORT           the port alone; 0 picks a free one\n"
    "  --allow-host NAME,...     further names by which clients may ask for this server\n"
    "  --max-series N            the most series in a scrape; the default is " DEFAULT_MOST_SERIES "\n"
    "  --idle-timeout TIME       when to close a silent connection; the default is " DEFAULT_IDLE_TIMEOUT "\n\n"
    "Examples:\n"
    "  lapse serve\n"
    "  lapse serve --port 0 $(pidof gnb)\n"
    "  lapse serve --listen '[::1]:9000'\n"
    "  lapse serve --listen 0.0.0.0:5277 --allow-host radio1,radio1.example.org\n";

static const struct command command = {.name = "serve", .help = help};

static bool read_listen(const char *typed, struct authority *place)
{
    if (!typed[strspn(typed, "0123456789")])
        return authority_set_port(place, typed, strlen(typed));
    return authority_split(typed, strlen(typed), place);
}

static struct authority read_place(const char *listen, const char *port)
{
    struct authority place = {0};

    if (listen && !read_listen(listen, &place))
        cli_misuse(&command, "--listen is '%s', but must be like 9000, 127.0.0.1:9000 or [::1]:9000", listen);
    if (port && place.port[0])
        cli_misuse(&command, "--listen and --port both give a port; leave one out");
    if (port && !authority_set_port(&place, port, strlen(port)))
        cli_misuse(&command, "--port is '%s', but must be a whole number from 0 to 65535", port);
    if (!place.port[0])
        memcpy(place.port, DEFAULT_PORT, sizeof DEFAULT_PORT);
    if (!place.host[0] || strcasecmp(place.host, "localhost") == 0)
        memcpy(place.host, DEFAULT_HOST, sizeof DEFAULT_HOST);
    return place;
}

static unsigned read_idle_timeout_s(const char *typed)
{
    uint64_t ns = cli_duration_ns(&command, "--idle-timeout", typed, NS_PER_S);

    if (ns < NS_PER_S || ns > LONGEST_IDLE_TIMEOUT_S * NS_PER_S)
        cli_misuse(&command, "--idle-timeout is '%s', but must be from a second to a day", typed);
    return (unsigned)(ROUND_UP(ns, NS_PER_S) / NS_PER_S);
}

static void read_options(char **arguments, struct server *server, struct authority *place)
{
    const char *listen = NULL, *port = NULL, *most_series = DEFAULT_MOST_SERIES, *idle_timeout = DEFAULT_IDLE_TIMEOUT;
    const struct cli_option known[] = {
        {"listen", .value = &listen},
        {"port", 'p', .value = &port},
        {"allow-host", .value = &server->hosts.names},
        {"max-series", .value = &most_series},
        {"idle-timeout", .value = &idle_timeout},
        {0},
    };

    cli_parse(&command, arguments, known, false);
    if (arguments[0] && arguments[1])
        cli_misuse(&command, "give one process id, or none for all your programs");
    if (!hosts_list_is_sound(server->hosts.names))
        cli_misuse(&command, "--allow-host is '%s', but must be names with commas between, and no port or wildcard",
                   server->hosts.names);
    *place = read_place(listen, port);
    server->hosts.own = place->host;
    server->scraper.pid = arguments[0] ? cli_positive(&command, "the process id", arguments[0]) : 0;
    server->scraper.most_series = cli_positive(&command, "--max-series", most_series);
    server->idle_timeout_s = read_idle_timeout_s(idle_timeout);
}

/* A scrape holds a descriptor for each process. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool is_recording(uint32_t pid)
{
    struct recorders recorders = {0};
    bool found = recorders_require(&recorders, pid);

    recorders_close(&recorders);
    return found;
}

static int serve_until_signal(struct server *server, const struct listener *listener)
{
    sigset_t endings;
    int received;

    /* Blocked before the server's thread starts, so that it inherits this. */
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    if (!http_start(server, listener->fd)) {
        cli_say("libmicrohttpd cannot start its server: %s", strerror(errno));
        return STATUS_FAILED;
    }
    cli_print("http://%s/", listener->authority);

    int status = cli_finish(0);

    if (status == 0)
        sigwait(&endings, &received);
    http_stop(server);
    return status;
}

int main(int argc, char **argv)
{
    struct server server = {0};
    struct authority place;
    struct listener listener;

    read_options(argv + (argc > 0), &server, &place);
    allow_many_files();
    if ((server.scraper.pid != 0 && !is_recording(server.scraper.pid)) || !listener_open(&listener, &place))
        return STATUS_FAILED;
    server.hosts.any_address = !listener.loopback;
    return serve_until_signal(&server, &listener);
}
