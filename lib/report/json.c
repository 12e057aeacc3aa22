/* The JSON report. Its fields are an interface: add to them, and never change one. docs/report.md lists them. */
#include <string.h>

#include "report/energy.h"
#include "report/flight.h"
#include "report/gpu.h"
#include "report/inference.h"
#include "report/json_writer.h"
#include "report/parallel.h"
#include "text/escape.h"

static void put_row(struct page *page, const struct row *row)
{
    const struct profile_site *site = profile_site_at(page->profile, row->site);
    const struct figures *figures = &row->figures;
    const struct sums *sums = &figures->sums;

    json_item(page);
    if (row->path == NO_INDEX)
        json_string(page, "name", site->name);
    else
        json_path(page, row->path);
    json_string(page, "kind", kind_word(site->kind));
    json_integer(page, "count", sums->count);
    json_integer(page, "timed", sums->timed);
    json_integer(page, "total_ns", sums->total_ns);
    json_integer(page, "self_ns", sums->self_ns);
    json_truth(page, "estimated", sums->estimate.runs > 0);
    json_integer(page, "total_low_ns", figures->low_total_ns);
    json_integer(page, "total_high_ns", figures->high_total_ns);
    json_integer(page, "min_ns", sums->min_ns);
    json_integer(page, "max_ns", sums->max_ns);
    json_integer(page, "mean_ns", figures->mean_ns);
    json_integer(page, "stddev_ns", figures->stddev_ns);
    json_integer(page, "p50_ns", figures->p50_ns);
    json_integer(page, "p90_ns", figures->p90_ns);
    json_integer(page, "p99_ns", figures->p99_ns);
    json_integer(page, "p999_ns", figures->p999_ns);
    json_integer(page, "p9999_ns", figures->p9999_ns);
    json_integer(page, "open", sums->open);
    json_integer(page, "open_ns", sums->open_ns);
    json_integer(page, "open_self_ns", sums->open_self_ns);
    json_integer(page, "missed", sums->missed);
    json_integer(page, "deadline_ns", site->deadline_ns);
    json_integer(page, "work", sums->work);
    json_string(page, "unit", site->unit);
    json_integer(page, "fast", sums->fast_runs);
    json_truth(page, "async", figures->async);
    json_truth(page, "launch", site->flags & LAPSE_LAUNCH);
    json_string(page, "category", site->category);
    json_string(page, "file", site->file);
    json_integer(page, "line", site->line);
    buffer_add(&page->out, "}");
}

static void put_rows(struct page *page, uint32_t thread, bool flat)
{
    struct selection selection = page->options->selection;
    struct rows rows;

    if (page->options->brief)
        return;
    selection.flat = flat;
    page_select(page, &rows, thread, &selection);
    json_list(page, flat ? "sites" : "spans");
    for (size_t index = 0; index < rows_count(&rows) && !page->error; index++)
        put_row(page, row_at(&rows, index));
    buffer_add(&page->out, "]");
    rows_free(&rows);
}

static void put_life(struct page *page, const struct life *life)
{
    static const char *const endings[] = {"lost", "exit", "signal", "running"};

    json_integer(page, "wall_ns", life->wall_ns);
    json_string(page, "ended", endings[life->ending]);
    json_if_known(page, "exit_status", life->status, life->ending == ENDING_EXIT);
    json_if_known(page, "signal", life->status, life->ending == ENDING_SIGNAL);
    json_if_known(page, "cpu_ns", life->cpu_ns, life->peak_bytes > 0);
    json_if_known(page, "peak_memory_bytes", life->peak_bytes, life->peak_bytes > 0);
    json_integer(page, "start_unix_ns", life->start_unix_ns);
    json_string(page, "host", life->host);
    json_string(page, "command", life->command);
}

static void put_processes(struct page *page)
{
    if (page->options->brief)
        return;
    json_list(page, "processes");
    for (uint32_t index = 0; index < PROFILE_COUNT(page->profile, processes, process); index++) {
        const struct profile_process *process = profile_process_at(page->profile, index);

        json_item(page);
        json_integer(page, "pid", process->life.pid);
        json_string(page, "program", process->program);
        put_life(page, &process->life);
        json_string(page, "clock", clock_word(process->clock_source));
        json_integer(page, "dropped", process->dropped);
        json_if_known(page, "rank", process->rank, process->rank != NO_INDEX);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_thread(struct page *page, uint32_t index)
{
    const struct profile_thread *thread = profile_thread_at(page->profile, index);
    struct thread_summary own = summarise_thread(page->profile, index);

    if (page->options->brief)
        return;
    json_item(page);
    json_string(page, "name", thread->name);
    json_integer(page, "pid", profile_process_at(page->profile, thread->process)->life.pid);
    json_if_known(page, "tid", thread->thread_id, thread->thread_id != 0);
    json_integer(page, "threads", thread->threads);
    json_integer(page, "in_spans_ns", own.in_spans_ns);
    json_if_known(page, "outside_ns", own.outside_ns, thread->thread_id != 0);
    json_word(page, "stack", "[");
    for (size_t depth = 0; depth < thread->frame_count; depth++) {
        const struct profile_frame *frame = &PROFILE_ITEMS(page->profile, frames, frame)[thread->first_frame + depth];

        json_word(page, NULL, "{");
        json_string(page, "name", profile_path_name(page->profile, frame->path));
        json_integer(page, "open_ns", frame->open_ns);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
    json_last_spans(page, latest_ring(page->profile, index), UINT64_MAX);
    if (page->options->by_thread) {
        put_rows(page, index, false);
        put_rows(page, index, true);
    }
    buffer_add(&page->out, "}");
}

static void put_one_series(struct page *page, const struct profile_series *series)
{
    const struct profile_sample *samples = PROFILE_ITEMS(page->profile, samples, sample);
    bool gauge = series->type == SERIES_GAUGE;

    json_item(page);
    json_string(page, "name", series->name);
    json_integer(page, "count", series->count);
    json_integer(page, "last_at_ns", page_time_ns(page, series->last_unix_ns));
    if (gauge) {
        json_string(page, "unit", series->unit);
        json_real(page, "min", series->least);
        json_real(page, "mean", series_mean(series));
        json_real(page, "max", series->most);
        json_real(page, "last", series->last);
    }
    json_word(page, "samples", "[");
    for (size_t at = series->first_sample; at < series->first_sample + series->sample_count; at++) {
        json_word(page, NULL, "{");
        json_integer(page, "at_ns", page_time_ns(page, samples[at].unix_ns));
        if (gauge)
            json_real(page, "value", samples[at].value);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]}");
}

static void put_series(struct page *page, const char *key, enum series_type type)
{
    json_list(page, key);
    for (size_t index = 0; index < PROFILE_COUNT(page->profile, series, series); index++)
        if (PROFILE_ITEMS(page->profile, series, series)[index].type == type)
            put_one_series(page, &PROFILE_ITEMS(page->profile, series, series)[index]);
    buffer_add(&page->out, "]");
}

static void put_labels(struct page *page)
{
    json_break_line(page);
    json_word(page, "labels", "{");
    for (size_t index = 0; index < PROFILE_COUNT(page->profile, labels, label); index++) {
        const struct profile_label *label = &PROFILE_ITEMS(page->profile, labels, label)[index];

        json_string(page, NULL, label->key);
        buffer_add(&page->out, ": ");
        escape_for_json(&page->out, label->value);
    }
    buffer_add(&page->out, "}");
}

static void put_notes(struct page *page)
{
    struct buffer notes = {0};

    notes_gather(&notes, page);
    json_list(page, "notes");
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1) {
        json_break_line(page);
        json_string(page, NULL, notes.bytes + at);
    }
    buffer_add(&page->out, "]");
    page->out.failed |= notes.failed;
    buffer_free(&notes);
}

static void put_budget(struct page *page, const struct cost *cost)
{
    json_break_line(page);
    json_word(page, "budget", cost->budget_percent > 0 ? "{" : "null");
    if (cost->budget_percent == 0)
        return;
    json_real(page, "percent", cost->budget_percent);
    json_real(page, "spent_percent", cost->spent_percent);
    json_real(page, "counting_percent", cost->counting_percent);
    json_truth(page, "met", cost->spent_percent <= cost->budget_percent);
    buffer_add(&page->out, "}");
}

void json_report(struct page *page)
{
    const struct summary *summary = &page->summary;

    buffer_add(&page->out, "{");
    put_life(page, &summary->life);
    json_break_line(page);
    json_integer(page, "dropped", summary->dropped);
    json_integer(page, "outside_ns", summary->lead.outside_ns);
    json_integer(page, "overhead_ns", summary->cost.ns);
    json_truth(page, "complete",
               summary->complete && !(summary->snapshot_flags & (SNAPSHOT_DAMAGED | SNAPSHOT_PARTIAL)));
    put_budget(page, &summary->cost);
    json_break_line(page);
    json_truth(page, "paused", summary->paused);
    json_integer(page, "paused_ns", summary->paused_ns);
    json_if_known(page, "reset_at_ns", page_time_ns(page, summary->reset_unix_ns), summary->reset_unix_ns > 0);
    json_integer(page, "kept", summary->kept);
    json_integer(page, "kept_lost", summary->kept_lost);
    json_integer(page, "kept_gaps", summary->kept_gaps);
    put_rows(page, ALL_THREADS, false);
    put_rows(page, ALL_THREADS, true);
    json_parallel(page);
    json_gpu(page);
    json_deadlines(page);
    json_incidents(page);
    json_inference(page);
    json_energy(page);
    put_processes(page);
    json_list(page, "threads");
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
