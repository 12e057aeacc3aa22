#include "diff/wording.h"

#include <stdarg.h>
#include <string.h>

#include "profile/numeric.h"
#include "text/utf8.h"

#define COARSE 0.1
#define NAMED_WORDS 3
#define NAMED_SITES 3
#define LONGEST_NAME_IN_A_SENTENCE 120

const char *const metric_words[] = {"total", "self", "mean", "p50", "p90", "p99", "p99.9", "p99.99", NULL};
const char *const side_titles[] = {"Base", "New", NULL};
const char *const column_headings[DIFF_COLUMNS] = {"verdict", "change", "interval", "base", "new", "measured"};

static const char *const verdict_phrases[VERDICTS] = {"slower", "faster",       "unsure",      "new",
                                                      "gone",   "too few runs", "within noise"};

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static struct phrase say_ratio(double ratio)
{
    struct phrase phrase = {"0.0%"};

    if (ratio >= 999)
        return (struct phrase){">1000x"};
    if (ratio >= 9)
        snprintf(phrase.text, sizeof phrase.text, "%.0fx", ratio + 1);
    else if (real_size(ratio) >= 0.0005)
        snprintf(phrase.text, sizeof phrase.text, "%+.*f%%", real_size(ratio) < 0.9995, ratio * 100);
    return phrase;
}

static void add_remark(struct cells *cells, const char *format, ...) PRINTF_LIKE(2, 3);

static void add_remark(struct cells *cells, const char *format, ...)
{
    size_t used = strlen(cells->remark);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cells->remark + used, sizeof cells->remark - used, format, arguments);
    va_end(arguments);
}

static void add_remarks(struct cells *cells, const struct comparison *comparison, const struct change *change)
{
    const double *count = change->count;

    if (change->category[0])
        add_remark(cells, " [%.40s]", change->category);
    if (change->gate > GATE_PASSED && change->tested)
        add_remark(cells, change->gate == GATE_FAILED ? " [over]" : " [maybe over]");
    if (change_has_both_sides(change) && real_size(count[SIDE_NEW] - count[SIDE_BASE]) > count[SIDE_BASE] / 100)
        add_remark(cells, " [count %s]", say_ratio(count[SIDE_NEW] / count[SIDE_BASE] - 1).text);
    for (size_t side = 0; side < SIDES; side++)
        if (change->appearances[side] > 0 && change->runs[side] < comparison->run_counts[side])
            add_remark(cells, " [in %u of %u %s runs]", change->runs[side], comparison->run_counts[side],
                       side == SIDE_BASE ? "base" : "new");
}

struct cells cells_of(const struct comparison *comparison, const struct change *change)
{
    struct cells cells = {0};

    snprintf(cells.figures[COLUMN_VERDICT].text, sizeof(struct phrase), "%s", verdict_phrases[change->verdict]);
    for (size_t side = 0; side < SIDES; side++)
        if (change->runs[side] > 0)
            cells.figures[COLUMN_BASE + side] = say_duration(value_in_whole_ns(change, (enum side)side));
    if (change_has_both_sides(change)) {
        cells.figures[COLUMN_MEASURED] = say_ratio(change->measured);
        cells.figures[COLUMN_CHANGE] = say_ratio(change->tested ? change->ratio : change->measured);
    }
    if (change->tested)
        snprintf(cells.figures[COLUMN_INTERVAL].text, sizeof(struct phrase), "%.40s to %.40s",
                 say_ratio(change->least).text, say_ratio(change->most).text);
    add_remarks(&cells, comparison, change);
    return cells;
}

void say_side(struct buffer *out, const struct diff *diff, enum side side)
{
    const struct origin *origin = &diff->origins[side];
    uint32_t runs = diff->comparison.run_counts[side];
    size_t words = 0;

    for (; origin->words[words]; words++)
        if (words < NAMED_WORDS)
            buffer_printf(out, "%s%s", words ? ", " : "", origin->words[words]);
    if (words > NAMED_WORDS)
        buffer_printf(out, " and %s more", say_count(words - NAMED_WORDS).text);
    buffer_printf(out, ": %s run%s", say_count(runs).text, plural(runs));
    if (origin->command.bytes[0])
        buffer_printf(out, " of %s", origin->command.bytes);
}

void say_method(struct buffer *out, const struct diff *diff)
{
    const struct comparison *comparison = &diff->comparison;

    buffer_printf(out, "%s time of each site in a typical run", metric_words[comparison->metric]);
    if (!comparison_has_too_few_runs(comparison))
        buffer_add(out, comparison->in_turns ? "; the sides ran in turns" : "; the sides ran in batches");
}

void say_result(struct buffer *out, const struct diff *diff)
{
    const struct comparison *comparison = &diff->comparison;
    const size_t *verdicts = comparison->verdicts;
    const char *between = "";

    if (comparison_has_too_few_runs(comparison))
        buffer_add(out, "Too few runs to tell change from noise. ");
    else if (comparison->finest > COARSE)
        buffer_printf(out, "Too few runs, or too much noise, to tell a change below %s. ",
                      say_ratio(comparison->finest).text);
    else if (verdicts[VERDICT_NOISE] == comparison->chosen_count)
        buffer_add(out, "No change stands out from the noise. ");
    buffer_printf(out, "Of %s site%s: ", say_count(comparison->chosen_count).text, plural(comparison->chosen_count));
    for (size_t verdict = 0; verdict < VERDICTS; verdict++) {
        if (verdicts[verdict] > 0) {
            buffer_printf(out, "%s%s %s%s", between, say_count(verdicts[verdict]).text,
                          verdict == VERDICT_TOO_FEW ? "with " : "", verdict_phrases[verdict]);
            between = ", ";
        }
    }
    buffer_add(out, *between ? "." : "none to compare.");
}

/* The sites at the worst gate come first. */
static void name_worst_sites(struct buffer *out, const struct comparison *comparison)
{
    size_t count = comparison->gates[comparison->gate];

    for (size_t index = 0; index < LESSER(count, NAMED_SITES); index++) {
        const struct change *change = change_at(comparison, index);
        size_t length = utf8_prefix_length(change->name, LONGEST_NAME_IN_A_SENTENCE);

        buffer_printf(out, "%s%.*s%s (%s)", index ? ", " : "", (int)length, change->name,
                      change->name[length] ? "..." : "",
                      change->tested ? say_ratio(change->ratio).text : "too few runs");
    }
    if (count > NAMED_SITES)
        buffer_printf(out, " and %s more", say_count(count - NAMED_SITES).text);
    buffer_add(out, ".");
}

static void say_why_undecided(struct buffer *out, const struct diff *diff)
{
    const struct comparison *comparison = &diff->comparison;

    if (diff->faults > 0) {
        buffer_add(out, "Some runs failed or are damaged.");
    } else if (diff->shared_runs > 0) {
        buffer_add(out, "The same runs are on both sides.");
    } else if (diff->unmatched.length > 0) {
        buffer_printf(out, "No site that fits '%s' is on both sides.", diff->unmatched.bytes);
    } else if (comparison_has_too_few_runs(comparison)) {
        buffer_add(out, "There are too few runs.");
    } else if (comparison->gates[GATE_UNDECIDED] == 0) {
        buffer_add(out, "No site that was recorded is on both sides.");
    } else {
        buffer_printf(out, "These may be over the limit of %g%%: ", comparison->limit * 100);
        name_worst_sites(out, comparison);
        buffer_add(out, comparison->in_turns ? " Make more runs." : " Run the two sides in shuffled turns.");
    }
}

void say_gate(struct buffer *out, const struct diff *diff)
{
    const struct comparison *comparison = &diff->comparison;
    size_t passed = comparison->gates[GATE_PASSED];

    if (diff_gate(diff) == GATE_FAILED) {
        buffer_printf(out, "Failed. Slower by more than %g%%: ", comparison->limit * 100);
        name_worst_sites(out, comparison);
    } else if (diff_gate(diff) == GATE_UNDECIDED) {
        buffer_add(out, "Cannot tell. ");
        say_why_undecided(out, diff);
    } else if (diff_gate(diff) == GATE_PASSED) {
        buffer_printf(out, "Passed. Within the limit of %g%%: %s site%s%s.", comparison->limit * 100,
                      say_count(passed).text, plural(passed),
                      comparison->chosen_names ? "" : " with 1% of the time or more");
        if (comparison->blind_to > comparison->limit)
            buffer_printf(out, " The noise could hide up to %s in one site.", say_ratio(comparison->blind_to).text);
        if (comparison->blind_to_shared > GREATER(comparison->limit, comparison->blind_to))
            buffer_printf(out, " A change to all sites could hide up to %s.",
                          say_ratio(comparison->blind_to_shared).text);
    }
}

static void note_if(struct buffer *out, bool applies, const char *sentence)
{
    if (applies)
        buffer_append(out, sentence, strlen(sentence) + 1);
}

void say_notes(struct buffer *out, const struct diff *diff)
{
    const struct comparison *comparison = &diff->comparison;
    const size_t *verdicts = comparison->verdicts;
    bool too_few = comparison_has_too_few_runs(comparison), in_batches = !too_few && !comparison->in_turns;

    if (diff->faults > 0)
        buffer_printf(out, "Left out as failed or damaged: %s run%s or file%s.%c", say_count(diff->faults).text,
                      plural(diff->faults), plural(diff->faults), 0);
    if (diff->repeats > 0)
        buffer_printf(out, "Given twice and counted once: %s run%s.%c", say_count(diff->repeats).text,
                      plural(diff->repeats), 0);
    if (diff->shared_runs > 0)
        buffer_printf(out, "On both sides: %s run%s.%c", say_count(diff->shared_runs).text, plural(diff->shared_runs),
                      0);
    if (too_few)
        buffer_printf(out, "Each side needs at least %d runs, and a small change needs many more. To make them: %s%c",
                      LEAST_RUNS, "lapse run --repeat 20 -o FILE -- PROGRAM", 0);
    note_if(out, verdicts[VERDICT_UNSURE] > 0,
            "An unsure site moved together with others, as a change to the whole program or in the machine's speed "
            "would make it. To tell which, run the two sides in shuffled turns.");
    note_if(out, in_batches && comparison->witnesses < 2 && verdicts[VERDICT_SLOWER] + verdicts[VERDICT_FASTER] > 0,
            "There are too few sites to show whether the machine's speed changed between the batches. If it may have, "
            "run the two sides in shuffled turns.");
    note_if(out, comparison->fixed_order,
            "The same side went first in nearly every turn, and every other run can differ by itself. Shuffle each "
            "turn for narrower intervals.");
    note_if(out, !too_few && comparison->witnesses >= 2,
            "Each change is from base to new, less what the other sites show the machine to have done.");
    note_if(out, diff->hosts_differ, "The runs are from different hosts, whose speeds may differ.");
    note_if(out, diff->ranks_differ, "The runs differ in their number of ranks, and totals are summed over ranks.");
    note_if(out, diff->has_drops, "Some spans could not be recorded; `lapse report` says why.");
}

size_t rows_to_show(const struct diff *diff)
{
    return LESSER(diff->comparison.chosen_count, diff->most_rows);
}

void say_rows_left_out(struct buffer *out, const struct diff *diff)
{
    size_t left_out = diff->comparison.chosen_count - rows_to_show(diff);

    if (left_out > 0)
        buffer_printf(out, "... and %s more; --limit N shows N rows", say_count(left_out).text);
}
