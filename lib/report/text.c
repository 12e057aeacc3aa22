/* The text report, section by section. */
#include <string.h>
#include <time.h>

#include "report/energy.h"
#include "report/flight.h"
#include "report/gpu.h"
#include "report/inference.h"
#include "report/parallel.h"
#include "report/spans.h"
#include "report/table.h"
#include "report/units.h"

#define STACK_LINES 16
#define FEW_LABELS 2

static const char *plural(uint64_t count, const char *one, const char *several)
{
    return count == 1 ? one : several;
}

static void add_ending(struct buffer *line, const struct life *life)
{
    if (life->ending == ENDING_EXIT)
        buffer_printf(line, "exited with status %u", life->status);
    else if (life->ending == ENDING_SIGNAL && signal_name(life->status))
        buffer_printf(line, "killed by %s", signal_name(life->status));
    else if (life->ending == ENDING_SIGNAL)
        buffer_printf(line, "killed by signal %u", life->status);
    else
        buffer_add(line, life->ending == ENDING_RUNNING ? "still running" : "lost: it ended unseen");
}

static void put_budget(struct page *page, struct buffer *line)
{
    const struct cost *cost = &page->summary.cost;

    if (cost->budget_percent == 0)
        return;
    buffer_printf(line, "%g%%, %s: %s took about %s; %s spans were counted and not timed", cost->budget_percent,
                  cost->spent_percent <= cost->budget_percent ? "met" : "missed",
                  page->summary.threads > 1 ? "on the costliest thread, measuring" : "measuring",
                  say_percent(cost->spent_percent).text, say_count(page->summary.estimated_spans).text);
    put_line(page, "Budget   ", line);
}

static void put_overview(struct page *page, struct buffer *line)
{
    const struct summary *summary = &page->summary;
    const struct life *life = &summary->life;
    time_t started = (time_t)(life->start_unix_ns / NS_PER_S);
    struct tm calendar;
    char date[32] = "";

    if (gmtime_r(&started, &calendar))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", &calendar);
    put_styled(page, STYLE_STRONG, "Program  ");
    put_fitted(page, STYLE_PLAIN, life->command, room_after(page, strlen("Program  ")));
    buffer_add(&page->out, "\n");
    add_ending(line, life);
    if (summary->paused && life->ending == ENDING_RUNNING)
        buffer_add(line, ", with recording paused");
    if (summary->ranks > 1)
        buffer_printf(line, "; %s ranks", say_count(summary->ranks).text);
    if (summary->runs > 1 && summary->ranks <= 1)
        buffer_printf(line, "; %s runs", say_count(summary->runs).text);
    if (summary->processes > GREATER(summary->ranks, 1))
        buffer_printf(line, "; %s processes", say_count(summary->processes).text);
    if (summary->threads > summary->processes)
        buffer_printf(line, "; %s threads", say_count(summary->threads).text);
    if (life->start_unix_ns > 0)
        buffer_printf(line, "; started %s", date);
    if (life->host[0])
        buffer_printf(line, "%s on %s", life->start_unix_ns > 0 ? "" : ";", life->host);
    put_line(page, "Run      ", line);

    buffer_printf(line, "%s wall", say_duration(life->wall_ns).text);
    if (life->peak_bytes > 0)
        buffer_printf(line, ", %s CPU, %s peak memory", say_duration(life->cpu_ns).text,
                      say_bytes((double)life->peak_bytes).text);
    else
        buffer_add(line, "; CPU time and peak memory are unknown");
    put_line(page, "Used     ", line);
}

static void put_coverage(struct page *page, struct buffer *line)
{
    const struct summary *summary = &page->summary;

    buffer_printf(line, "%s (%s) outside any span", say_duration(summary->lead.outside_ns).text,
                  say_percent(percent_of(summary->lead.outside_ns, summary->lead.life_ns)).text);
    if (summary->ranks > 1) {
        buffer_add(line, " on the mean rank");
    } else if (summary->lead_thread == NO_INDEX && summary->lead.in_spans_ns == 0) {
        buffer_add(line, ", async ones aside");
    } else if (summary->lead_thread != NO_INDEX && summary->threads > 1) {
        const struct profile_thread *thread = profile_thread_at(page->profile, summary->lead_thread);

        if (!summary->lead_is_main)
            buffer_printf(line, " on the busiest thread, %s", thread->name);
        else if (summary->processes > 1)
            buffer_printf(line, " on the main thread of process %u", thread->thread_id);
        else
            buffer_add(line, " on the main thread");
    }
    put_line(page, "Unseen   ", line);
    if (profile_process_at(page->profile, 0)->tick_fs == 0) /* imported: no clock of lapse's timed it */
        buffer_add(line, "unknown");
    else
        buffer_printf(line, "about %s (%s of wall) to measure %s %s", say_duration(summary->cost.ns).text,
                      say_percent(percent_of(summary->cost.ns, summary->whole_ns)).text, say_count(summary->spans).text,
                      plural(summary->spans, "span", "spans"));
    put_line(page, "Cost     ", line);
    put_budget(page, line);
    if (summary->kept + summary->kept_lost == 0)
        return;
    buffer_printf(line, "%s spans and events for `lapse export`", say_count(summary->kept).text);
    if (summary->kept_lost > 0)
        buffer_printf(line, "; %s more were lost, in %s %s", say_count(summary->kept_lost).text,
                      say_count(summary->kept_gaps).text, plural(summary->kept_gaps, "gap", "gaps"));
    put_line(page, "Kept     ", line);
}

static void put_stack(struct page *page, const struct profile_thread *thread)
{
    const struct profile_frame *frames = PROFILE_ITEMS(page->profile, frames, frame) + thread->first_frame;
    size_t skipped = page->options->wide ? 0 : subtract_or_zero(thread->frame_count, STACK_LINES);
    int indent = 0;

    if (skipped > 0)
        buffer_printf(&page->out, "   within %s outer spans\n", say_count(skipped).text);
    for (size_t depth = skipped; depth < thread->frame_count; depth++) {
        uint32_t site = profile_path_at(page->profile, frames[depth].path)->site;

        buffer_printf(&page->out, " %9s  %*s", say_duration(frames[depth].open_ns).text, indent, "");
        put_fitted(page, STYLE_PLAIN, profile_site_at(page->profile, site)->name,
                   room_after(page, 12 + (size_t)indent));
        buffer_add(&page->out, "\n");
        indent = LESSER(indent + 2, 2 * STACK_LINES);
    }
}

static void put_open_spans(struct page *page, struct buffer *line)
{
    size_t count = 0;

    for (uint32_t index = 0; index < PROFILE_COUNT(page->profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(page->profile, index);

        if (thread->frame_count == 0 || ++count > items_to_show(page, SIZE_MAX))
            continue;
        if (count == 1)
            put_heading(page, page->summary.life.ending == ENDING_RUNNING ? "Open now" : "Open at the end");
        buffer_add(line, "thread ");
        add_thread_title(page, line, thread);
        put_line(page, " ", line);
        put_stack(page, thread);
    }
    if (count > 0)
        end_section(page, count - items_to_show(page, count));
}

static void put_spans_before_death(struct page *page, struct buffer *line)
{
    size_t count = 0;

    for (uint32_t index = 0; index < PROFILE_COUNT(page->profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(page->profile, index);
        const struct life *life = &profile_process_at(page->profile, thread->process)->life;
        /* A lost process in a run that went well most likely left by _exit or exec. */
        bool died = life->ending == ENDING_SIGNAL ||
                    (life->ending == ENDING_LOST &&
                     (page->summary.life.ending != ENDING_EXIT || page->summary.life.status != 0));

        if (!died || thread->end_ns < life->wall_ns || !latest_ring(page->profile, index) ||
            ++count > items_to_show(page, SIZE_MAX))
            continue;
        if (count == 1)
            put_heading(page, "Last spans");
        buffer_add(line, "thread ");
        add_thread_title(page, line, thread);
        put_line(page, " ", line);
        put_last_spans(page, latest_ring(page->profile, index), life->start_unix_ns + life->wall_ns);
    }
    if (count > 0)
        end_section(page, count - items_to_show(page, count));
}

/* Returns how many rows it showed. */
static size_t put_selection(struct page *page, struct buffer *line, uint32_t index)
{
    struct rows rows;

    page_select(page, &rows, index, &page->options->selection);

    size_t count = rows_count(&rows);

    if (count > 0 && index == ALL_THREADS) {
        put_heading(page, page->options->selection.flat ? "Sites" : "Tree");
    } else if (count > 0) {
        const struct profile_thread *thread = profile_thread_at(page->profile, index);
        struct thread_summary own = summarise_thread(page->profile, index);

        add_thread_title(page, line, thread);
        buffer_printf(line, ": %s in spans", say_duration(own.in_spans_ns).text);
        if (thread->thread_id != 0)
            buffer_printf(line, ", %s outside", say_duration(own.outside_ns).text);
        put_line(page, "Thread ", line);
    }
    if (count > 0) {
        put_spans(page, &rows);
        end_section(page, 0);
    }
    rows_free(&rows);
    return count;
}

static void put_views(struct page *page, struct buffer *line)
{
    const struct report_options *options = page->options;
    size_t shown = 0;

    if (!options->selection.flat && !options->selection.filter)
        put_top_costs(page);
    if (!options->by_thread)
        shown = put_selection(page, line, ALL_THREADS);
    for (uint32_t index = 0; options->by_thread && index < PROFILE_COUNT(page->profile, threads, thread); index++)
        shown += put_selection(page, line, index);
    if (shown == 0 && options->selection.filter) {
        buffer_printf(line, "No span matches '%s'. `lapse report --flat` lists their names.",
                      options->selection.filter);
        put_line(page, "", line);
        end_section(page, 0);
    }
}

struct series_table {
    const struct page *page;
    struct buffer chosen; /* const struct profile_series * */
    struct phrase cells[5];
};

static void describe_series(void *context, size_t index, struct table_row *row)
{
    struct series_table *table = context;
    const struct profile_series *series = BUFFER_ITEMS(&table->chosen, const struct profile_series *)[index];
    uint64_t start_ns = table->page->summary.life.start_unix_ns;

    table->cells[0] = say_count(series->count);
    if (series->type == SERIES_GAUGE) {
        const double values[] = {series->least, series_mean(series), series->most, series->last};

        for (size_t column = 0; column < COUNT_OF(values); column++)
            table->cells[1 + column] = say_quantity(values[column], series->unit);
    } else {
        const struct profile_sample *samples = PROFILE_ITEMS(table->page->profile, samples, sample);
        uint64_t first_ns = series->sample_count ? samples[series->first_sample].unix_ns : series->last_unix_ns;

        table->cells[1] = say_duration(subtract_or_zero(first_ns, start_ns));
        table->cells[2] = say_duration(subtract_or_zero(series->last_unix_ns, start_ns));
    }
    for (size_t column = 0; column < COUNT_OF(table->cells); column++)
        row->cells[column] = table->cells[column].text;
    row->name = series->name;
}

static void put_series(struct page *page, enum series_type type)
{
    struct series_table context = {.page = page};
    struct table marks = {.columns = {{"count", 0}, {"first at", 0}, {"last at", 0}}, .name_heading = "mark"};
    struct table gauges = {.columns = {{"count", 0}, {"min", 2}, {"mean", 1}, {"peak", 0}, {"last", 0}},
                           .name_heading = "gauge"};
    struct table *table = type == SERIES_MARK ? &marks : &gauges;

    for (size_t index = 0; index < PROFILE_COUNT(page->profile, series, series); index++) {
        const struct profile_series *series = &PROFILE_ITEMS(page->profile, series, series)[index];

        if (series->type == type)
            buffer_append(&context.chosen, &series, sizeof(struct profile_series *));
    }
    size_t count = BUFFER_COUNT(&context.chosen, struct profile_series *);

    if (count > 0) {
        table->row_count = items_to_show(page, count);
        table->describe = describe_series;
        table->context = &context;
        put_heading(page, type == SERIES_MARK ? "Marks" : "Gauges");
        put_table(page, table);
        end_section(page, count - table->row_count);
    }
    page->out.failed |= context.chosen.failed;
    buffer_free(&context.chosen);
}

static void put_labels(struct page *page, struct buffer *line)
{
    size_t count = PROFILE_COUNT(page->profile, labels, label);
    /* So many labels are mostly a runtime's build settings. */
    size_t shown = items_to_show(page, count) == count ? count : FEW_LABELS;

    if (count == 0)
        return;
    put_heading(page, "Labels");
    for (size_t index = 0; index < shown; index++) {
        const struct profile_label *label = &PROFILE_ITEMS(page->profile, labels, label)[index];

        buffer_printf(line, "%s%s=%s", index > 0 ? "; " : "", label->key, label->value);
    }
    put_line(page, " ", line);
    end_section(page, count - shown);
}

static void put_notes(struct page *page)
{
    struct buffer notes = {0};
    size_t count = 0;

    notes_gather(&notes, page);
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1) {
        if (++count == 1)
            put_heading(page, "Notes");
        if (count <= items_to_show(page, SIZE_MAX))
            put_paragraph(page, STYLE_ALERT, " - ", notes.bytes + at);
    }
    if (count > 0)
        end_section(page, count - items_to_show(page, count));
    page->out.failed |= notes.failed;
    buffer_free(&notes);
}

static void put_body(struct page *page, struct buffer *line)
{
    const struct report_options *options = page->options;

    if (options->timeline) {
        put_timeline(page);
    } else if (options->by_rank) {
        put_balance(page);
        put_ranks(page);
    } else if (options->by_phase) {
        put_phases(page);
        put_energy(page);
    } else if (options->misses) {
        put_deadlines(page);
        put_incidents(page);
    } else {
        put_inference(page);
        put_deadlines(page);
        put_open_spans(page, line);
        put_spans_before_death(page, line);
        put_balance(page);
        put_teams(page);
        if (page->summary.ranks > 1 || page->profile->teams.length > 0)
            put_timeline(page);
        put_views(page, line);
        put_gpu(page);
        put_phases(page);
        put_energy(page);
        put_series(page, SERIES_GAUGE);
        put_series(page, SERIES_MARK);
        put_labels(page, line);
    }
}

void text_report(struct page *page)
{
    struct buffer line = {0};

    put_overview(page, &line);
    if (page->summary.spans > 0)
        put_coverage(page, &line);
    end_section(page, 0);
    put_body(page, &line);
    put_notes(page);
    buffer_free(&line);
}
