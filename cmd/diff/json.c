/* A comparison for scripts. docs/diff.md names the fields. */
#include <math.h>
#include <string.h>

#include "diff/wording.h"
#include "report/json_writer.h"

static const char *const side_keys[SIDES] = {"base", "new"};
static const char *const verdict_keys[VERDICTS] = {"slower", "faster",       "unsure", "new",
                                                   "gone",   "too_few_runs", "noise"};

static void put_gate(struct page *page, enum gate gate)
{
    static const char *const words[] = {"null", "\"passed\"", "\"undecided\"", "\"failed\""};

    json_word(page, "gate", words[gate]);
}

static void put_percent(struct page *page, const char *key, double ratio, bool known)
{
    char digits[32] = "null";

    if (known && isfinite(ratio * 100))
        snprintf(digits, sizeof digits, "%.6g", ratio * 100);
    json_word(page, key, digits);
}

static void put_side(struct page *page, const struct diff *diff, enum side side)
{
    const struct origin *origin = &diff->origins[side];

    json_break_line(page);
    json_word(page, side_keys[side], "{");
    json_integer(page, "runs", diff->comparison.run_counts[side]);
    json_string(page, "command", origin->command.bytes);
    json_string(page, "host", origin->host.bytes);
    json_word(page, "inputs", "[");
    for (char *const *word = origin->words; *word; word++)
        json_string(page, NULL, *word);
    buffer_add(&page->out, "]}");
}

static void put_change(struct page *page, const struct change *change)
{
    json_item(page);
    json_string(page, "name", change->name);
    json_string(page, "kind", kind_word(change->kind));
    json_string(page, "category", change->category);
    json_string(page, "verdict", verdict_keys[change->verdict]);
    put_gate(page, change->gate);
    put_percent(page, "change_percent", change->ratio, change->tested);
    put_percent(page, "least_percent", change->least, change->tested);
    put_percent(page, "most_percent", change->most, change->tested);
    put_percent(page, "measured_percent", change->measured, change_has_both_sides(change));
    for (size_t side = 0; side < SIDES; side++) {
        json_word(page, side_keys[side], "{");
        json_integer(page, "runs", change->runs[side]);
        if (change->runs[side] > 0)
            json_integer(page, "value_ns", value_in_whole_ns(change, (enum side)side));
        else
            json_word(page, "value_ns", "null");
        json_real(page, "count", change->count[side]);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "}");
}

void diff_as_json(struct page *page, const struct diff *diff)
{
    const struct comparison *comparison = &diff->comparison;
    struct buffer notes = {0};

    buffer_add(&page->out, "{");
    json_string(page, "metric", metric_words[comparison->metric]);
    put_gate(page, diff_gate(diff));
    put_percent(page, "limit_percent", comparison->limit, comparison->gated);
    json_truth(page, "enough_runs", !comparison_has_too_few_runs(comparison));
    json_truth(page, "in_turns", comparison->in_turns);
    json_integer(page, "left_out", diff->faults);
    put_side(page, diff, SIDE_BASE);
    put_side(page, diff, SIDE_NEW);
    json_list(page, "sites");
    for (size_t index = 0; index < comparison->chosen_count; index++)
        put_change(page, change_at(comparison, index));
    buffer_add(&page->out, "]");
    json_list(page, "notes");
    say_notes(&notes, diff);
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1)
        json_string(page, NULL, notes.bytes + at);
    buffer_add(&page->out, "]}\n");
    page->out.failed |= notes.failed;
    buffer_free(&notes);
}
