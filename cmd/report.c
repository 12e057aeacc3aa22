#include "report/report.h"

#include <string.h>

#include "charm/import.h"
#include "cli.h"
#include "export/sink.h"
#include "html/html.h"
#include "inputs.h"
#include "profile/summary.h"
#include "report/units.h"
#include "text/words.h"

static const char help[] = "Usage: lapse report [OPTIONS] FILE... | PID\n\n"
                           "Shows where the time went. Several files are summed; - is standard input.\n"
                           "A process id stands for that running program. Charm++ .sum files open too.\n\n"
                           "  --tree             spans under the spans that they ran in (the default)\n"
                           "  --flat             each site once, wherever it ran\n"
                           "  --by GROUP         a table for each thread, rank or phase\n"
                           "  --timeline         utilisation over time\n"
                           "  --from TIME        begin the timeline this long after the start of the run\n"
                           "  --to TIME          end it this long after the start of the run\n"
                           "  --bin TIME         list the timeline in bins of this length\n"
                           "  --bins N           list the timeline in N bins\n"
                           "  --misses           explain the worst missed deadlines, and triggers\n"
                           "  --sort KEY         total, self, count, mean, p50, p99, max or name\n"
                           "  --filter TEXT      only names that contain TEXT, or fit it with * and ?\n"
                           "  --depth N          only the top N levels\n"
                           "  --limit N          only the N costliest rows\n"
                           "  --wide             every column and label, and names in full\n"
                           "  --json             for scripts; times are integer nanoseconds\n"
                           "  --html FILE        one page with findings and charts, which opens offline\n\n"
                           "Examples:\n"
                           "  lapse report solver.lapse\n"
                           "  lapse report --flat --sort p99 --limit 10 solver.lapse\n"
                           "  lapse report --by thread --filter 'Kokkos*dot*' solver.lapse\n"
                           "  lapse report --html solver.html solver.lapse\n"
                           "  lapse report --json solver.lapse | jq '.spans[] | {path, total_ns}'\n";

static struct grid_choice read_grid(const char *from, const char *to, const char *bin, const char *bins)
{
    struct grid_choice grid = {
        .from_ns = from ? cli_duration_ns(&report_command, "--from", from, 0) : 0,
        .to_ns = to ? cli_duration_ns(&report_command, "--to", to, 0) : 0,
        .bin_ns = bin ? cli_duration_ns(&report_command, "--bin", bin, 0) : 0,
        .bins = bins ? cli_positive(&report_command, "--bins", bins) : 0,
    };

    if (to && grid.to_ns <= grid.from_ns)
        cli_misuse(&report_command, "--to must be later than --from");
    if (bin && (bins || grid.bin_ns == 0))
        cli_misuse(&report_command, "give either --bin, with a time above zero, or --bins");
    return grid;
}

static bool has_timeline(const struct profile *profile, const struct report_options *options)
{
    struct summary summary;
    struct grid grid;

    if (summarise(&summary, profile) != 0 || grid_choose(&grid, profile, summary.life.start_unix_ns, options->grid, 1))
        return true;
    if (grid.count > MOST_GRID_BINS)
        cli_say("that is more than %s bins; choose wider ones, or a part with --from and --to",
                say_count(MOST_GRID_BINS).text);
    else
        cli_say("nothing was recorded in that time; the run lasted %s", say_duration(summary.life.wall_ns).text);
    return false;
}

static bool is_profile(const char *path)
{
    char start[FILE_MAGIC_BYTES + 1];
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    return charm_recognises(path) || (file_read_text(path, start, sizeof start) == FILE_MAGIC_BYTES &&
                                      reader_recognises(start, FILE_MAGIC_BYTES));
}

static void check_page_options(const char *path, const struct cli_option *known)
{
    static const char *const allowed[] = {"html", "filter", "depth", "limit", "from", "to", NULL};

    if (is_profile(path))
        cli_misuse(&report_command, "--html takes the page to write, but '%s' is a profile; try: --html page.html %s",
                   path, cli_shell_word(path));
    for (; known->name; known++)
        if ((known->flag ? *known->flag : *known->value != NULL) && word_index(known->name, allowed) < 0)
            cli_misuse(&report_command, "--%s does not go with --html, whose page has every view", known->name);
}

static struct report_options read_options(char **arguments, const char **page_path)
{
    static const char *const sort_keys[] = {"total", "self", "count", "mean", "p50", "p99", "max", "name", NULL};
    static const char *const groups[] = {"thread", "rank", "phase", NULL};
    struct report_options options = {0};
    const char *by = NULL, *sort = NULL, *depth = NULL, *limit = NULL, *from = NULL, *to = NULL, *bin = NULL,
               *bins = NULL;
    bool tree = false;
    const struct cli_option known[] = {
        {"tree", .flag = &tree},
        {"flat", .flag = &options.selection.flat},
        {"by", .value = &by},
        {"sort", .value = &sort},
        {"filter", .value = &options.selection.filter},
        {"depth", .value = &depth},
        {"limit", .value = &limit},
        {"timeline", .flag = &options.timeline},
        {"from", .value = &from},
        {"to", .value = &to},
        {"bin", .value = &bin},
        {"bins", .value = &bins},
        {"misses", .flag = &options.misses},
        {"wide", .flag = &options.wide},
        {"json", .flag = &options.json},
        {"html", .value = page_path},
        {0},
    };

    cli_parse(&report_command, arguments, known, false);
    if (*page_path)
        check_page_options(*page_path, known);
    if (!arguments[0])
        cli_misuse(&report_command, "report needs a file, such as the one that `lapse run` wrote");
    if (tree && options.selection.flat)
        cli_misuse(&report_command, "choose one of --tree and --flat");

    static const char *const plurals[] = {"threads", "ranks", "phases", NULL};
    int group = !by                            ? -1
                : word_index(by, plurals) >= 0 ? word_index(by, plurals)
                                               : cli_choice(&report_command, "by", by, groups);

    options.by_thread = group == 0;
    options.by_rank = group == 1;
    options.by_phase = group == 2;
    options.timeline |= from || to || bin || bins;
    options.grid = read_grid(from, to, bin, bins);
    if (sort)
        options.selection.sort = (enum sort_key)(SORT_TOTAL + cli_choice(&report_command, "sort", sort, sort_keys));
    options.selection.depth = depth ? cli_positive(&report_command, "--depth", depth) : 0;
    options.selection.limit = limit ? cli_positive(&report_command, "--limit", limit) : 0;
    report_suit(&options, stdout);
    return options;
}

static bool write_page(const char *path, const struct profile *profile, const struct report_options *options)
{
    int error = strcmp(path, "-") == 0 ? 0 : output_check(path);
    struct sink sink;

    if (error)
        cli_say("cannot write '%s': %s; name another file with --html", path, strerror(-error));
    if (error || !sink_open(&sink, path))
        return false;
    sink.error = html_page(&sink.out, profile, options, NULL);
    return sink_close(&sink);
}

static bool print_report(const struct profile *profile, const struct report_options *options)
{
    int error = report_write(stdout, profile, options);

    if (error)
        cli_say("cannot write the report: %s", strerror(-error));
    return !error;
}

static int report(char **arguments)
{
    const char *page_path = NULL;
    struct report_options options = read_options(arguments, &page_path);
    struct inputs inputs = {0};
    bool written =
        inputs_load(&inputs, arguments) && (!options.timeline || has_timeline(&inputs.profile, &options)) &&
        (page_path ? write_page(page_path, &inputs.profile, &options) : print_report(&inputs.profile, &options));

    inputs_free(&inputs);
    return written && !inputs.damaged ? 0 : STATUS_FAILED;
}

const struct command report_command = {
    .name = "report", .summary = "show a profile as a tree, a list, JSON or a web page", .help = help, .run = report};
