#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "diff/wording.h"
#include "os/file.h"
#include "text/words.h"

#define USUAL_ROWS 30
#define KEPT_HEAP_BYTES (32 << 20)
#define GREATEST_LIMIT_PERCENT 1e6

enum {
    STATUS_OVER_LIMIT = 3,
    STATUS_UNDECIDED = 4,
};

static const char help[] = "Usage: lapse diff [OPTIONS] BASE NEW\n"
                           "       lapse diff [OPTIONS] BASE... vs NEW...\n\n"
                           "Shows what got slower or faster, and what is new or gone. Each side is a file of\n"
                           "one or more runs, or a folder of such files. It takes 3 runs a side to tell change\n"
                           "from noise, and on a busy machine it is best to run the sides in shuffled turns.\n\n"
                           "  --metric FIGURE       total (the default), self, mean, p50, p90, p99, p99.9 or p99.99\n"
                           "  --site NAMES          only these sites; * and ? are wildcards. A language model\n"
                           "                        also has 'first token' and 'between tokens'\n"
                           "  --fail-above PERCENT  fail if a site is slower by more than this; without --site,\n"
                           "                        any site with 1% of the time\n"
                           "  --keep-failed         also use runs that crashed or did not exit with 0\n"
                           "  --limit N             show N rows rather than 30; JSON and HTML have all\n"
                           "  --markdown, --json    print in this form\n"
                           "  --html FILE           also write a page\n\n"
                           "Exit status: 0 passed, 1 a run or a file is bad, 2 a mistyped option or site,\n"
                           "3 over the limit, 4 cannot tell.\n\n"
                           "Examples:\n"
                           "  lapse run --repeat 20 -o base.lapse -- ./old\n"
                           "  lapse run --repeat 20 -o new.lapse -- ./new\n"
                           "  lapse diff base.lapse new.lapse\n"
                           "  for i in $(seq 50); do for side in $(shuf -e base new); do\n"
                           "      lapse run -q -o runs/$side/$i.lapse -- $side/radio; done; done\n"
                           "  lapse diff --fail-above 5% --metric p99 --site 'slot,decode*' runs/base runs/new\n"
                           "  lapse diff --markdown old-*.lapse vs new-*.lapse\n";

struct outputs {
    diff_form *printed;
    const char *html;
};

/* 5%, 5 %, +5%, 2.5% or 2,5%. The sign is required, since 0.05 could mean either of two limits. */
static double read_limit(const char *typed)
{
    static const char *const signs[] = {"%", "percent", NULL};
    const char *text = typed;
    char digits[32], *end;

    word_trim(&text);
    text += *text == '+';

    size_t length = strspn(text, "0123456789.,");

    snprintf(digits, sizeof digits, "%.*s", (int)length, text);

    char *comma = strchr(digits, ',');

    /* "1,500" could be either of two numbers. */
    if (comma && (digits[0] == '0' || strlen(comma + 1) != 3))
        *comma = '.';

    double percent = strtod(digits, &end);

    if (length == 0 || (size_t)(end - digits) != length || word_index(text + length, signs) < 0 ||
        percent > GREATEST_LIMIT_PERCENT)
        cli_misuse(&diff_command, "--fail-above is '%s', but must be a percentage with its sign, such as 5%% or 2.5%%",
                   typed);
    return percent / 100;
}

static enum metric read_metric(const char *typed)
{
    static const char *const others[] = {"median", "p999", "p9999", NULL};
    static const enum metric meanings[] = {METRIC_P50, METRIC_P999, METRIC_P9999};
    int other = word_index(typed, others);

    return other >= 0 ? meanings[other] : (enum metric)cli_choice(&diff_command, "metric", typed, metric_words);
}

/* The two sides come to be NULL-ended lists in `arguments`, or in `lone_base`. */
static void part_sides(struct diff *diff, char **arguments, char *lone_base[2])
{
    static const char *const dividers[] = {"vs", "vs.", "versus", NULL};
    size_t count = 0, divider = 0;

    for (; arguments[count]; count++)
        if (divider == 0 && word_index(arguments[count], dividers) >= 0)
            divider = count;
    if (count == 2 && divider == 0) {
        lone_base[0] = arguments[0];
        diff->origins[SIDE_BASE].words = lone_base;
        diff->origins[SIDE_NEW].words = arguments + 1;
    } else if (divider > 0 && divider + 1 < count) {
        arguments[divider] = NULL;
        diff->origins[SIDE_BASE].words = arguments;
        diff->origins[SIDE_NEW].words = arguments + divider + 1;
    } else if (count > 2 && divider == 0) {
        cli_misuse(&diff_command, "with more than two files, put 'vs' between the sides: lapse diff BASE... vs NEW...");
    } else {
        cli_misuse(&diff_command, "diff needs two sides: lapse diff BASE NEW");
    }
}

/* A second value would silently replace the first, and a gate would then test less than it seems to. */
static const char *only(const char *option, const char *values)
{
    if (values && strchr(values, ';'))
        cli_misuse(&diff_command, "--%s is given twice; run lapse diff once for each", option);
    return values;
}

static struct outputs read_options(struct diff *diff, char **arguments)
{
    struct outputs outputs = {0};
    const char *metric = NULL, *fail_above = NULL, *limit = NULL;
    bool markdown = false, json = false;
    const struct cli_option known[] = {
        {"metric", .value = &metric, .repeats = true},
        {"site", .value = &diff->comparison.chosen_names, .repeats = true},
        {"fail-above", .value = &fail_above, .repeats = true},
        {"keep-failed", .flag = &diff->keep_failed},
        {"limit", .value = &limit},
        {"markdown", .flag = &markdown},
        {"json", .flag = &json},
        {"html", .value = &outputs.html},
        {0},
    };

    cli_parse(&diff_command, arguments, known, false);

    bool prints_html = outputs.html && strcmp(outputs.html, "-") == 0;
    const char *extension = outputs.html ? strrchr(outputs.html, '.') : NULL;

    if (markdown + json + prints_html > 1)
        cli_misuse(&diff_command, "choose one of --markdown, --json and --html - for standard output");
    if (extension && strcmp(extension, ".lapse") == 0)
        cli_misuse(&diff_command, "--html would replace the profile '%s'; name the page first: --html diff.html",
                   outputs.html);
    outputs.printed = prints_html ? NULL : markdown ? diff_as_markdown : json ? diff_as_json : diff_as_text;
    diff->comparison.metric = only("metric", metric) ? read_metric(metric) : METRIC_TOTAL;
    diff->comparison.gated = only("fail-above", fail_above) != NULL;
    diff->comparison.limit = fail_above ? read_limit(fail_above) : 0;
    diff->most_rows = limit ? cli_positive(&diff_command, "--limit", limit) : USUAL_ROWS;
    return outputs;
}

enum presence {
    NOWHERE,
    ON_ONE_SIDE,
    ON_BOTH_SIDES,
};

static enum presence presence_of(const struct comparison *comparison, const char *pattern, size_t length)
{
    enum presence presence = NOWHERE;

    for (size_t index = 0; index < comparison->chosen_count && presence < ON_BOTH_SIDES; index++) {
        const struct change *change = change_at(comparison, index);

        if (word_fits(pattern, length, change->name))
            presence = change->verdict == VERDICT_NEW || change->verdict == VERDICT_GONE ? ON_ONE_SIDE : ON_BOTH_SIDES;
    }
    return presence;
}

static bool check_name(struct diff *diff, const char *pattern, size_t length)
{
    enum presence presence = presence_of(&diff->comparison, pattern, length);

    if (presence == NOWHERE)
        cli_say("no site on either side is called '%.*s'; `lapse report --flat` lists them, and * fits any text",
                (int)length, pattern);
    if (presence == ON_ONE_SIDE && diff->unmatched.length == 0)
        buffer_printf(&diff->unmatched, "%.*s%c", (int)length, pattern, 0);
    return presence != NOWHERE;
}

/* Each name by itself, or a gate on two sites would go on passing when one is renamed. */
static bool check_names(struct diff *diff)
{
    const char *list = diff->comparison.chosen_names;
    bool found = true;

    for (struct list_entry entry; list && list_next_names(&list, &entry);) {
        bool is_one_name = presence_of(&diff->comparison, entry.name, entry.length) != NOWHERE;

        for (size_t at = 0, length; at < entry.length; at += length + 1) {
            length = is_one_name ? entry.length : strcspn(entry.name + at, ",;\n");
            if (strspn(entry.name + at, " \t\r") < length)
                found &= check_name(diff, entry.name + at, length);
        }
    }
    if (found && list && diff->comparison.chosen_count == 0) {
        cli_say("--site needs a name");
        return false;
    }
    return found;
}

/* Whoever reads the log of a job must learn why it failed, wherever the output went. */
static void explain_gate(const struct diff *diff, struct outputs outputs)
{
    struct buffer sentence = {0};
    struct stat out, errors;
    bool is_said = outputs.printed == diff_as_text && fstat(STDOUT_FILENO, &out) == 0 &&
                   fstat(STDERR_FILENO, &errors) == 0 && file_is_same(&out, &errors);

    say_gate(&sentence, diff);
    if (diff_gate(diff) > GATE_PASSED && !is_said)
        cli_say("%s", buffer_text(&sentence));
    buffer_free(&sentence);
}

static int compare(struct diff *diff, struct outputs outputs)
{
    static const int statuses[] = {[GATE_UNDECIDED] = STATUS_UNDECIDED, [GATE_FAILED] = STATUS_OVER_LIMIT};

    if (!diff_load_side(diff, SIDE_BASE) || !diff_load_side(diff, SIDE_NEW))
        return STATUS_FAILED;

    int error = comparison_judge(&diff->comparison);

    if (error) {
        cli_say("cannot compare the runs: %s", strerror(-error));
        return STATUS_FAILED;
    }
    if (!check_names(diff))
        return diff->faults > 0 ? STATUS_FAILED : STATUS_USAGE;

    bool printed = !outputs.printed || diff_write(diff, outputs.printed, "-");
    bool saved = !outputs.html || diff_write(diff, diff_as_html, outputs.html);

    explain_gate(diff, outputs);
    return printed && saved && diff->faults == 0 && !diff->unmatched.failed ? statuses[diff_gate(diff)] : STATUS_FAILED;
}

static int run_diff(char **arguments)
{
    struct diff diff = {0};
    char *lone_base[2] = {0};
    struct outputs outputs = read_options(&diff, arguments);

    part_sides(&diff, arguments, lone_base);
#ifdef M_MMAP_THRESHOLD
    /* Each run is loaded into what the last one freed, so that must not go back to the system. */
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, 4 * KEPT_HEAP_BYTES);
#endif

    int status = compare(&diff, outputs);

    for (size_t side = 0; side < SIDES; side++) {
        buffer_free(&diff.origins[side].command);
        buffer_free(&diff.origins[side].host);
        map_free(&diff.origins[side].run_keys);
    }
    buffer_free(&diff.unmatched);
    comparison_free(&diff.comparison);
    return status;
}

const struct command diff_command = {.name = "diff",
                                     .summary = "tell what got slower or faster between two sets of runs",
                                     .help = help,
                                     .run = run_diff};
