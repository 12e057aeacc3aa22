/* lapse top: its options, and the choice between the screen and plain text. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "top/batch.h"
#include "top/screen.h"
#include "top/terminal.h"

#define USUAL_INTERVAL_NS (500 * NS_PER_MS)
#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (NS_PER_S * 3600 * 24)

static const char help[] = "Usage: lapse top [OPTIONS] [PID]\n\n"
                           "Watches a running program: rates, percentiles and missed deadlines over the last\n"
                           "interval. PID stands for that process and all under it. With none, you pick from\n"
                           "the programs that are recording. Press ? for the keys.\n\n"
                           "  -d, --interval TIME  between readings, such as 2 or 100ms; 0.5 s by default\n"
                           "  --view VIEW          spans (the default), misses or threads\n"
                           "  --flat               each site once, rather than a tree\n"
                           "  --whole              the whole run, rather than the last interval\n"
                           "  --sort KEY           total, self, count, mean, p50, p99, max or name\n"
                           "  --filter TEXT        only names that contain TEXT, or fit it with * and ?\n"
                           "  -b, --batch          plain text until the program ends; the default in a pipe.\n"
                           "                       The first frame is of the whole run so far\n"
                           "  -n, --count N        plain text, and only N frames\n"
                           "  -l, --list           only list the programs that are recording\n\n"
                           "Examples:\n"
                           "  lapse top\n"
                           "  lapse top --view misses $(pidof radio)\n"
                           "  lapse top --count 1 --flat --sort p99\n"
                           "  lapse top --interval 60 --filter 'decode*' 4242 >> radio.log\n";

static const struct command command = {.name = "top", .summary = "watch a running program", .help = help, .run = NULL};

struct options {
    struct choices choices;
    uint32_t pid;
    uint64_t interval_ns, most_frames;
    bool batch, list;
};

static uint64_t read_interval_ns(const char *typed)
{
    uint64_t ns = typed ? cli_duration_ns(&command, "--interval", typed, NS_PER_S) : USUAL_INTERVAL_NS;

    if (ns < SHORTEST_INTERVAL_NS || ns > LONGEST_INTERVAL_NS)
        cli_misuse(&command, "--interval is '%s', but must be from 10 ms to a day", typed);
    return ns;
}

static uint32_t read_pid(char **operands, bool list)
{
    if (operands[0] && list)
        cli_misuse(&command, "--list lists every program, and takes no process id");
    if (operands[0] && operands[1])
        cli_misuse(&command, "top takes one process id, but got '%s' too; a parent's stands for all under it",
                   operands[1]);
    return operands[0] ? cli_positive(&command, "the process id", operands[0]) : 0;
}

static struct options read_options(char **arguments)
{
    struct options options = {0};
    struct selection *selection = &options.choices.selection;
    const char *interval = NULL, *view = NULL, *sort = NULL, *count = NULL;
    const struct cli_option known[] = {
        {"interval", 'd', .value = &interval},
        {"view", .value = &view},
        {"flat", .flag = &selection->flat},
        {"whole", .flag = &options.choices.whole},
        {"sort", .value = &sort},
        {"filter", .value = &selection->filter},
        {"batch", 'b', .flag = &options.batch},
        {"count", 'n', .value = &count},
        {"list", 'l', .flag = &options.list},
        {0},
    };

    cli_parse(&command, arguments, known, false);
    options.pid = read_pid(arguments, options.list);
    options.interval_ns = read_interval_ns(interval);
    options.most_frames = count ? cli_positive(&command, "--count", count) : UINT64_MAX;
    if (view)
        options.choices.view = (enum view)cli_choice(&command, "view", view, view_words);
    if (sort)
        selection->sort = (enum sort_key)(SORT_TOTAL + cli_choice(&command, "sort", sort, sort_words));
    if (selection->filter && strlen(selection->filter) >= FILTER_BYTES)
        cli_misuse(&command, "--filter must be under %d bytes; use * for the middle of a long name", FILTER_BYTES);
    options.batch |= count || options.list || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
    return options;
}

static int status_for(int error)
{
    if (error)
        cli_say("cannot read the running programs: %s; see `lapse doctor`", strerror(-error));
    return error ? STATUS_FAILED : 0;
}

static bool open_screen(void)
{
    const char *name = getenv("TERM");

    if (terminal_open())
        return true;
    cli_say("TERM is '%s', which cannot show a full screen, so here is plain text; try: TERM=xterm lapse top",
            name ? name : "");
    return false;
}

static int show_screen(struct options *options, struct watch *watch, struct runs *runs)
{
    int error = screen_run(&(struct screen){.watch = watch,
                                            .runs = runs,
                                            .choices = &options->choices,
                                            .pace = {.interval_ns = options->interval_ns},
                                            .listing = options->pid == 0});

    terminal_close();
    return status_for(error);
}

static int print_text(const struct options *options, struct watch *watch, struct runs *runs)
{
    int error = options->pid ? 0 : runs_refresh(runs);

    if (error)
        return status_for(error);
    if (options->list || runs->count > 1) {
        error = batch_list(runs);
        if (!options->list)
            cli_say("several programs are recording; watch one with: lapse top PID");
        return status_for(error);
    }
    runs_close(runs);
    if (!options->pid && !recorders_require(&watch->running, 0))
        return STATUS_FAILED;
    watch->target.run_id = recorder_at(&watch->running, 0)->identity.run_id;
    return status_for(batch_watch(watch, &options->choices, options->interval_ns, options->most_frames));
}

static int top(struct options *options, struct watch *watch, struct runs *runs)
{
    if (options->pid && !recorders_require(&watch->running, options->pid))
        return STATUS_FAILED;
    if (!options->batch && open_screen())
        return show_screen(options, watch, runs);
    return cli_finish(print_text(options, watch, runs));
}

int main(int count, char **arguments)
{
    struct options options = read_options(arguments + (count > 0));
    struct watch watch = {.target.pid = options.pid};
    struct runs runs = {0};

    /* As in a report, names are UTF-8 whatever the locale. */
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "");

    int status = top(&options, &watch, &runs);

    map_free(&options.choices.folds);
    watch_close(&watch);
    runs_close(&runs);
    return status;
}
