#include "report/report.h"

#include <string.h>

#include "cli.h"
#include "inputs.h"

static const char help[] = "Usage: lapse report [OPTIONS] FILE... | PID\n\n"
                           "Shows where the time went. Several files are summed; - is standard input.\n"
                           "A process id stands for that running program.\n\n"
                           "  --tree             spans under the spans that they ran in (the default)\n"
                           "  --flat             each site once, wherever it ran\n"
                           "  --by thread        a table for each thread\n"
                           "  --misses           explain the worst missed deadlines, and triggers\n"
                           "  --sort KEY         total, self, count, mean, p50, p99, max or name\n"
                           "  --filter TEXT      only names that contain TEXT, or fit it with * and ?\n"
                           "  --depth N          only the top N levels\n"
                           "  --limit N          only the N costliest rows\n"
                           "  --wide             every column and label, and names in full\n"
                           "  --json             for scripts; times are integer nanoseconds\n\n"
                           "Examples:\n"
                           "  lapse report solver.lapse\n"
                           "  lapse report --flat --sort p99 --limit 10 solver.lapse\n"
                           "  lapse report --by thread --filter 'Kokkos*dot*' solver.lapse\n"
                           "  lapse report --json solver.lapse | jq '.spans[] | {path, total_ns}'\n";

static struct report_options read_options(char **arguments)
{
    static const char *const sort_keys[] = {"total", "self", "count", "mean", "p50", "p99", "max", "name", NULL};
    static const char *const groups[] = {"thread", "threads", NULL};
    struct report_options options = {0};
    const char *by = NULL, *sort = NULL, *depth = NULL, *limit = NULL;
    bool tree = false;
    const struct cli_option known[] = {
        {"tree", .flag = &tree},
        {"flat", .flag = &options.selection.flat},
        {"by", .value = &by},
        {"sort", .value = &sort},
        {"filter", .value = &options.selection.filter},
        {"depth", .value = &depth},
        {"limit", .value = &limit},
        {"misses", .flag = &options.misses},
        {"wide", .flag = &options.wide},
        {"json", .flag = &options.json},
        {0},
    };

    cli_parse(&report_command, arguments, known, false);
    if (!arguments[0])
        cli_misuse(&report_command, "report needs a file, such as the one that `lapse run` wrote");
    if (tree && options.selection.flat)
        cli_misuse(&report_command, "choose one of --tree and --flat");
    options.by_thread = by && cli_choice(&report_command, "by", by, groups) >= 0;
    if (sort)
        options.selection.sort = (enum sort_key)(SORT_TOTAL + cli_choice(&report_command, "sort", sort, sort_keys));
    options.selection.depth = depth ? cli_positive(&report_command, "--depth", depth) : 0;
    options.selection.limit = limit ? cli_positive(&report_command, "--limit", limit) : 0;
    report_suit(&options, stdout);
    return options;
}

static int report(char **arguments)
{
    struct report_options options = read_options(arguments);
    struct inputs inputs = {0};
    bool loaded = inputs_load(&inputs, arguments);
    int error = loaded ? report_write(stdout, &inputs.profile, &options) : 0;

    if (error)
        cli_say("cannot write the report: %s", strerror(-error));
    inputs_free(&inputs);
    return loaded && !error && !inputs.damaged ? 0 : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report", .summary = "show a profile as a tree, a list or JSON", .help = help, .run = report};
