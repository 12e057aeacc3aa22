/* The JSON report. Its fields are an interface: add to them, and never change one. docs/report.md lists them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/page.h"
#include "text/escape.h"

/* Puts what must come before a member or an element: a comma unless it is the first, and its key if it has one. */
static void put_key(struct page *page, const char *key)
{
    struct buffer *out = &page->out;

    if (out->length > 0 && !strchr("[{\n", out->bytes[out->length - 1]))
        buffer_add(out, ", ");
    if (key) {
        buffer_add(out, "\"");
        buffer_add(out, key);
        buffer_add(out, "\": ");
    }
}

/* Starts the next member or element on a line of its own. */
static void break_line(struct page *page)
{
    struct buffer *out = &page->out;

    buffer_add(out, out->length > 0 && !strchr("[{", out->bytes[out->length - 1]) ? ",\n" : "\n");
    page_spill(page);
}

static void put_word(struct page *page, const char *key, const char *word)
{
    put_key(page, key);
    buffer_add(&page->out, word);
}

static void put_string(struct page *page, const char *key, const char *text)
{
    put_key(page, key);
    escape_for_json(&page->out, text);
}

static void put_integer(struct page *page, const char *key, uint128 number)
{
    char digits[40], *start = digits + sizeof digits;

    *--start = '\0';
    for (; number > UINT64_MAX; number /= 10)
        *--start = (char)('0' + (int)(number % 10));

    uint64_t rest = (uint64_t)number;

    do
        *--start = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    put_word(page, key, start);
}

static void put_if_known(struct page *page, const char *key, uint64_t number, bool known)
{
    if (known)
        put_integer(page, key, number);
    else
        put_word(page, key, "null");
}

/* With the fewest digits that read back as the same value. */
static void put_real(struct page *page, const char *key, double value)
{
    char digits[32] = "null";

    for (int precision = 15; precision <= 17 && isfinite(value); precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    put_word(page, key, digits);
}

static void put_list(struct page *page, const char *key)
{
    break_line(page);
    put_word(page, key, "[");
}

static void put_item(struct page *page)
{
    break_line(page);
    buffer_add(&page->out, "{");
}

static void put_path(struct page *page, uint32_t innermost)
{
    uint32_t sites[LAPSE_MAX_DEPTH + 1];
    size_t depth = 0;

    for (uint32_t path = innermost; path != NO_INDEX; path = profile_path_at(page->profile, path)->parent)
        sites[depth++] = profile_path_at(page->profile, path)->site;
    put_word(page, "path", "[");
    while (depth > 0)
        put_string(page, NULL, profile_site_at(page->profile, sites[--depth])->name);
    buffer_add(&page->out, "]");
}

static void put_row(struct page *page, const struct row *row)
{
    const struct profile_site *site = profile_site_at(page->profile, row->site);
    const struct figures *figures = &row->figures;
    const struct sums *sums = &figures->sums;

    put_item(page);
    if (row->path == NO_INDEX)
        put_string(page, "name", site->name);
    else
        put_path(page, row->path);
    put_string(page, "kind", kind_word(site->kind));
    put_integer(page, "count", sums->count);
    put_integer(page, "timed", sums->timed);
    put_integer(page, "total_ns", sums->total_ns);
    put_integer(page, "self_ns", sums->self_ns);
    put_integer(page, "min_ns", sums->min_ns);
    put_integer(page, "max_ns", sums->max_ns);
    put_integer(page, "mean_ns", figures->mean_ns);
    put_integer(page, "stddev_ns", figures->stddev_ns);
    put_integer(page, "p50_ns", figures->p50_ns);
    put_integer(page, "p90_ns", figures->p90_ns);
    put_integer(page, "p99_ns", figures->p99_ns);
    put_integer(page, "p999_ns", figures->p999_ns);
    put_integer(page, "p9999_ns", figures->p9999_ns);
    put_integer(page, "open", sums->open);
    put_integer(page, "open_ns", sums->open_ns);
    put_integer(page, "open_self_ns", sums->open_self_ns);
    put_integer(page, "missed", sums->missed);
    put_integer(page, "deadline_ns", site->deadline_ns);
    put_integer(page, "work", sums->work);
    put_string(page, "unit", site->unit);
    put_integer(page, "fast", sums->fast_runs);
    put_word(page, "async", figures->async ? "true" : "false");
    put_word(page, "launch", site->flags & LAPSE_LAUNCH ? "true" : "false");
    put_string(page, "category", site->category);
    put_string(page, "file", site->file);
    put_integer(page, "line", site->line);
    buffer_add(&page->out, "}");
}

static void put_rows(struct page *page, uint32_t thread, bool flat)
{
    struct selection selection = page->options->selection;
    struct rows rows;

    selection.flat = flat;
    page_select(page, &rows, thread, &selection);
    put_list(page, flat ? "sites" : "spans");
    for (size_t index = 0; index < rows_count(&rows) && !page->error; index++)
        put_row(page, row_at(&rows, index));
    buffer_add(&page->out, "]");
    rows_free(&rows);
}

static void put_life(struct page *page, const struct life *life)
{
    static const char *const endings[] = {"lost", "exit", "signal", "running"};

    put_integer(page, "wall_ns", life->wall_ns);
    put_string(page, "ended", endings[life->ending]);
    put_if_known(page, "exit_status", life->status, life->ending == ENDING_EXIT);
    put_if_known(page, "signal", life->status, life->ending == ENDING_SIGNAL);
    put_if_known(page, "cpu_ns", life->cpu_ns, life->peak_bytes > 0);
    put_if_known(page, "peak_memory_bytes", life->peak_bytes, life->peak_bytes > 0);
    put_integer(page, "start_unix_ns", life->start_unix_ns);
    put_string(page, "host", life->host);
    put_string(page, "command", life->command);
}

static void put_processes(struct page *page)
{
    put_list(page, "processes");
    for (uint32_t index = 0; index < PROFILE_COUNT(page->profile, processes, process); index++) {
        const struct profile_process *process = profile_process_at(page->profile, index);

        put_item(page);
        put_integer(page, "pid", process->life.pid);
        put_string(page, "program", process->program);
        put_life(page, &process->life);
        put_string(page, "clock", clock_word(process->clock_source));
        put_integer(page, "dropped", process->dropped);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_thread(struct page *page, uint32_t index)
{
    const struct profile_thread *thread = profile_thread_at(page->profile, index);
    struct thread_summary own = summarise_thread(page->profile, index);

    put_item(page);
    put_string(page, "name", thread->name);
    put_integer(page, "pid", profile_process_at(page->profile, thread->process)->life.pid);
    put_if_known(page, "tid", thread->thread_id, thread->thread_id != 0);
    put_integer(page, "threads", thread->threads);
    put_integer(page, "in_spans_ns", own.in_spans_ns);
    put_if_known(page, "outside_ns", own.outside_ns, thread->thread_id != 0);
    put_word(page, "stack", "[");
    for (size_t depth = 0; depth < thread->frame_count; depth++) {
        const struct profile_frame *frame = &PROFILE_ITEMS(page->profile, frames, frame)[thread->first_frame + depth];

        put_word(page, NULL, "{");
        put_string(page, "name",
                   profile_site_at(page->profile, profile_path_at(page->profile, frame->path)->site)->name);
        put_integer(page, "open_ns", frame->open_ns);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
    if (page->options->by_thread) {
        put_rows(page, index, false);
        put_rows(page, index, true);
    }
    buffer_add(&page->out, "}");
}

static void put_one_series(struct page *page, const struct profile_series *series)
{
    const struct profile_sample *samples = PROFILE_ITEMS(page->profile, samples, sample);
    uint64_t start_ns = page->summary.life.start_unix_ns;
    bool gauge = series->type == SERIES_GAUGE;

    put_item(page);
    put_string(page, "name", series->name);
    put_integer(page, "count", series->count);
    put_integer(page, "last_at_ns", subtract_or_zero(series->last_unix_ns, start_ns));
    if (gauge) {
        put_string(page, "unit", series->unit);
        put_real(page, "min", series->least);
        put_real(page, "mean", series_mean(series));
        put_real(page, "max", series->most);
        put_real(page, "last", series->last);
    }
    put_word(page, "samples", "[");
    for (size_t at = series->first_sample; at < series->first_sample + series->sample_count; at++) {
        put_word(page, NULL, "{");
        put_integer(page, "at_ns", subtract_or_zero(samples[at].unix_ns, start_ns));
        if (gauge)
            put_real(page, "value", samples[at].value);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]}");
}

static void put_series(struct page *page, const char *key, enum series_type type)
{
    put_list(page, key);
    for (size_t index = 0; index < PROFILE_COUNT(page->profile, series, series); index++)
        if (PROFILE_ITEMS(page->profile, series, series)[index].type == type)
            put_one_series(page, &PROFILE_ITEMS(page->profile, series, series)[index]);
    buffer_add(&page->out, "]");
}

static void put_labels(struct page *page)
{
    break_line(page);
    put_word(page, "labels", "{");
    for (size_t index = 0; index < PROFILE_COUNT(page->profile, labels, label); index++) {
        const struct profile_label *label = &PROFILE_ITEMS(page->profile, labels, label)[index];

        put_string(page, NULL, label->key);
        buffer_add(&page->out, ": ");
        escape_for_json(&page->out, label->value);
    }
    buffer_add(&page->out, "}");
}

static void put_notes(struct page *page)
{
    struct buffer notes = {0};

    notes_gather(&notes, page);
    put_list(page, "notes");
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1) {
        break_line(page);
        put_string(page, NULL, notes.bytes + at);
    }
    buffer_add(&page->out, "]");
    page->out.failed |= notes.failed;
    buffer_free(&notes);
}

void json_report(struct page *page)
{
    const struct summary *summary = &page->summary;

    buffer_add(&page->out, "{");
    put_life(page, &summary->life);
    break_line(page);
    put_integer(page, "dropped", summary->dropped);
    put_integer(page, "outside_ns", summary->lead.outside_ns);
    put_integer(page, "overhead_ns", summary->cost_ns);
    put_word(page, "complete",
             summary->complete && !(summary->snapshot_flags & (SNAPSHOT_DAMAGED | SNAPSHOT_PARTIAL)) ? "true"
                                                                                                     : "false");
    put_rows(page, ALL_THREADS, false);
    put_rows(page, ALL_THREADS, true);
    put_processes(page);
    put_list(page, "threads");
    for (uint32_t index = 0; index < PROFILE_COUNT(page->profile, threads, thread); index++)
        if (profile_thread_at(page->profile, index)->threads > 0 ||
            profile_thread_at(page->profile, index)->node_count > 0)
            put_thread(page, index);
    buffer_add(&page->out, "]");
    put_series(page, "gauges", SERIES_GAUGE);
    put_series(page, "marks", SERIES_MARK);
    put_labels(page);
    put_notes(page);
    buffer_add(&page->out, "}\n");
}
