#include "export/tables.h"

#include <math.h>

#include "export/kept.h"
#include "profile/balance.h"
#include "profile/misses.h"
#include "profile/phases.h"
#include "profile/ranks.h"
#include "report/flight.h"
#include "segment/layout.h"

#define MOST_CELLS 40

struct tabulator {
    const struct profile *profile;
    const struct summary *summary;
    const struct table_reader *reader;
    struct cell cells[MOST_CELLS];
    size_t count;
    struct buffer path;
    struct map kept_events; /* by process and name */
    bool stopped;
    int error;
};

/* ---- Cells ---- */

static void add_if(struct tabulator *out, bool known, uint128 number)
{
    out->cells[out->count++] = (struct cell){known ? CELL_NUMBER : CELL_NULL, .number = number};
}

static void add_number(struct tabulator *out, uint128 number)
{
    add_if(out, true, number);
}

/* An id, or a rank. */
static void add_index(struct tabulator *out, uint32_t index)
{
    add_if(out, index != NO_INDEX, index);
}

static void add_tag(struct tabulator *out, uint64_t tag)
{
    out->cells[out->count++] = (struct cell){tag == NO_TAG ? CELL_NULL : CELL_TAG, .number = tag};
}

static void add_real(struct tabulator *out, double real)
{
    out->cells[out->count++] = (struct cell){isfinite(real) ? CELL_REAL : CELL_NULL, .real = real};
}

static void add_text(struct tabulator *out, const char *text)
{
    out->cells[out->count++] = (struct cell){text ? CELL_TEXT : CELL_NULL, .text = text};
}

static void add_time(struct tabulator *out, uint64_t unix_ns)
{
    add_number(out, subtract_or_zero(unix_ns, out->summary->life.start_unix_ns));
}

/* Recurses no deeper than a path may be. */
static void spell_path(struct tabulator *out, uint32_t path)
{
    if (profile_path_at(out->profile, path)->parent != NO_INDEX) {
        spell_path(out, profile_path_at(out->profile, path)->parent);
        buffer_add(&out->path, "/");
    }
    buffer_add(&out->path, profile_path_name(out->profile, path));
}

/* Once in a row. */
static void add_path(struct tabulator *out, uint32_t path)
{
    out->path.length = 0;
    spell_path(out, path);
    add_text(out, buffer_text(&out->path));
}

static void end_row(struct tabulator *out)
{
    out->stopped = out->stopped || !out->reader->take_row(out->reader->context, out->cells, out->count);
    out->count = 0;
}

static void note_memory(struct tabulator *out, bool lacked)
{
    out->error = lacked ? -ENOMEM : out->error;
}

/* ---- Columns that several tables have ---- */

#define FIGURES                                                                                               \
    "count INTEGER, total_ns INTEGER, self_ns INTEGER, open INTEGER, open_ns INTEGER, open_self_ns INTEGER, " \
    "timed INTEGER, mean_ns INTEGER, min_ns INTEGER, stddev_ns INTEGER, p50_ns INTEGER, p90_ns INTEGER, "     \
    "p99_ns INTEGER, p999_ns INTEGER, p9999_ns INTEGER, max_ns INTEGER, missed INTEGER, work INTEGER, "       \
    "fast INTEGER, async INTEGER, estimated INTEGER, total_low_ns INTEGER, total_high_ns INTEGER"

static void add_figures(struct tabulator *out, const struct figures *figures)
{
    const struct sums *sums = &figures->sums;
    const uint128 totals[] = {sums->count,   sums->total_ns,     sums->self_ns, sums->open,
                              sums->open_ns, sums->open_self_ns, sums->timed};
    const uint64_t of_timed[] = {sums->min_ns,    figures->stddev_ns, figures->p50_ns,  figures->p90_ns,
                                 figures->p99_ns, figures->p999_ns,   figures->p9999_ns};

    for (size_t index = 0; index < COUNT_OF(totals); index++)
        add_number(out, totals[index]);
    add_if(out, sums->count > 0, figures->mean_ns);
    for (size_t index = 0; index < COUNT_OF(of_timed); index++)
        add_if(out, sums->timed > 0, of_timed[index]);
    add_if(out, sums->timed > 0 || sums->max_ns > 0, sums->max_ns);
    add_number(out, sums->missed);
    add_number(out, sums->work);
    add_number(out, sums->fast_runs);
    add_number(out, figures->async);
    add_number(out, sums->estimate.runs > 0);
    add_number(out, figures->low_total_ns);
    add_number(out, figures->high_total_ns);
}

#define LIFE                                                                                             \
    "command TEXT, host TEXT, start_unix_ns INTEGER, wall_ns INTEGER, ended TEXT, exit_status INTEGER, " \
    "signal INTEGER, cpu_ns INTEGER, peak_memory_bytes INTEGER"

static void add_use(struct tabulator *out, const struct life *life)
{
    add_if(out, life->peak_bytes > 0, life->cpu_ns);
    add_if(out, life->peak_bytes > 0, life->peak_bytes);
}

static void add_life(struct tabulator *out, const struct life *life)
{
    static const char *const endings[] = {
        [ENDING_LOST] = "lost", [ENDING_EXIT] = "exit", [ENDING_SIGNAL] = "signal", [ENDING_RUNNING] = "running"};

    add_text(out, life->command);
    add_text(out, life->host);
    add_number(out, life->start_unix_ns);
    add_number(out, life->wall_ns);
    add_text(out, endings[life->ending]);
    add_if(out, life->ending == ENDING_EXIT, life->status);
    add_if(out, life->ending == ENDING_SIGNAL, life->status);
    add_use(out, life);
}

#define PLACE_NAMES "rank INTEGER, pid INTEGER, thread TEXT, path TEXT, "
#define PLACE "thread_id INTEGER REFERENCES threads, span_id INTEGER REFERENCES spans, "

static void add_place(struct tabulator *out, uint32_t thread, uint32_t path)
{
    if (out->reader->wants_joined) {
        const struct profile_thread *row = profile_thread_at(out->profile, thread);
        const struct profile_process *process = profile_process_at(out->profile, row->process);

        add_index(out, process->rank);
        add_if(out, !process->stands_for, process->life.pid);
        add_text(out, row->name);
        add_path(out, path);
    }
    add_index(out, thread);
    add_index(out, path);
}

#define SITE_TIMES "site_id INTEGER REFERENCES sites, count INTEGER, total_ns INTEGER, self_ns INTEGER"

static void add_site_times(struct tabulator *out, struct profile_stake stake)
{
    add_index(out, stake.site);
    add_number(out, stake.count);
    add_number(out, stake.total_ns);
    add_number(out, stake.self_ns);
}

/* ---- Figures ---- */

#define SPANS                                                                               \
    "path TEXT, name TEXT, kind TEXT, " FIGURES ", depth INTEGER, id INTEGER PRIMARY KEY, " \
    "parent_id INTEGER REFERENCES spans, site_id INTEGER REFERENCES sites"

static void describe_span(struct tabulator *out, const struct row *row)
{
    add_path(out, row->path);
    add_text(out, profile_site_at(out->profile, row->site)->name);
    add_text(out, kind_word(profile_site_at(out->profile, row->site)->kind));
    add_figures(out, &row->figures);
    add_number(out, profile_path_at(out->profile, row->path)->depth);
    add_index(out, row->path);
    add_index(out, profile_path_at(out->profile, row->path)->parent);
    add_index(out, row->site);
}

#define SITES                                                                                            \
    "name TEXT, kind TEXT, " FIGURES ", deadline_ns INTEGER, unit TEXT, launch INTEGER, category TEXT, " \
    "file TEXT, line INTEGER, id INTEGER PRIMARY KEY"

static void describe_site(struct tabulator *out, const struct row *row)
{
    const struct profile_site *site = profile_site_at(out->profile, row->site);

    add_text(out, site->name);
    add_text(out, kind_word(site->kind));
    add_figures(out, &row->figures);
    add_number(out, site->deadline_ns);
    add_text(out, site->unit);
    add_number(out, (site->flags & LAPSE_LAUNCH) != 0);
    add_text(out, site->category);
    add_text(out, site->file);
    add_number(out, site->line);
    add_index(out, row->site);
}

/* In the report's order. */
static void list_as_reported(struct tabulator *out, const struct rows *rows,
                             void (*describe)(struct tabulator *out, const struct row *row))
{
    for (size_t index = 0; index < rows_count(rows); index++) {
        describe(out, row_at(rows, index));
        end_row(out);
    }
}

/* For SQL, which fills a table fastest in the order of its ids, and needs a row for each id that others refer to.
 * A site may only lead to others, and after a reset, or in a running program, kept spans may have no figures. */
static void list_by_id(struct tabulator *out, const struct rows *rows, bool flat,
                       void (*describe)(struct tabulator *out, const struct row *row))
{
    static const struct row no_figures;
    const struct profile *profile = out->profile;
    bool needs_all = out->summary->kept > 0 && (out->summary->reset_unix_ns > 0 || out->summary->running_processes > 0);
    size_t count = flat ? PROFILE_COUNT(profile, sites, site) : PROFILE_COUNT(profile, paths, path);
    struct buffer memory = {0};
    const struct row **by_id = buffer_grow(&memory, count * sizeof(struct row *));

    for (uint32_t path = 0; by_id && path < PROFILE_COUNT(profile, paths, path); path++) {
        uint32_t needed = needs_all ? path : profile_path_at(profile, path)->parent;

        if (needed != NO_INDEX)
            by_id[flat ? profile_path_at(profile, needed)->site : needed] = &no_figures;
    }
    for (size_t index = 0; by_id && index < rows_count(rows); index++)
        by_id[flat ? row_at(rows, index)->site : row_at(rows, index)->path] = row_at(rows, index);
    for (uint32_t id = 0; by_id && id < count; id++) {
        if (!by_id[id])
            continue;
        describe(out,
                 &(struct row){by_id[id]->figures, .site = flat ? id : profile_path_at(profile, id)->site, .path = id});
        end_row(out);
    }
    note_memory(out, !by_id);
    buffer_free(&memory);
}

static void list_tree(struct tabulator *out, bool flat, void (*describe)(struct tabulator *out, const struct row *row))
{
    struct rows rows;

    note_memory(out, rows_select(&rows, out->profile, ALL_THREADS, &(struct selection){.flat = flat}) != 0);
    if (out->reader->wants_joined)
        list_as_reported(out, &rows, describe);
    else
        list_by_id(out, &rows, flat, describe);
    rows_free(&rows);
}

static void list_spans(struct tabulator *out)
{
    list_tree(out, false, describe_span);
}

static void list_sites(struct tabulator *out)
{
    list_tree(out, true, describe_site);
}

static void list_thread_spans(struct tabulator *out)
{
    for (uint32_t thread = 0; thread < PROFILE_COUNT(out->profile, threads, thread) && !out->stopped; thread++) {
        struct rows rows;

        note_memory(out, rows_select(&rows, out->profile, thread, &(struct selection){0}) != 0);
        for (size_t index = 0; index < rows_count(&rows); index++) {
            add_place(out, thread, row_at(&rows, index)->path);
            add_figures(out, &row_at(&rows, index)->figures);
            end_row(out);
        }
        rows_free(&rows);
    }
}

/* ---- What ran ---- */

#define RUN LIFE ", outside_ns INTEGER, overhead_ns INTEGER, dropped INTEGER, complete INTEGER, kept_lost INTEGER"

static void list_run(struct tabulator *out)
{
    const struct summary *summary = out->summary;

    add_life(out, &summary->life);
    add_number(out, summary->lead.outside_ns);
    add_number(out, summary->cost.ns);
    add_number(out, summary->dropped);
    add_number(out, summary->complete && !(summary->snapshot_flags & (SNAPSHOT_DAMAGED | SNAPSHOT_PARTIAL)));
    add_number(out, summary->kept_lost);
    end_row(out);
}

#define PROCESSES "id INTEGER PRIMARY KEY, pid INTEGER, rank INTEGER, program TEXT, processes INTEGER, " LIFE

static void list_processes(struct tabulator *out)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(out->profile, processes, process); index++) {
        const struct profile_process *process = profile_process_at(out->profile, index);

        add_index(out, index);
        add_if(out, !process->stands_for, process->life.pid);
        add_index(out, process->rank);
        add_text(out, process->program);
        add_number(out, GREATER(process->stands_for, 1));
        add_life(out, &process->life);
        end_row(out);
    }
}

#define THREADS                                                                                                  \
    "id INTEGER PRIMARY KEY, process_id INTEGER REFERENCES processes, tid INTEGER, name TEXT, threads INTEGER, " \
    "in_spans_ns INTEGER, outside_ns INTEGER"

static void list_threads(struct tabulator *out)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(out->profile, threads, thread); index++) {
        const struct profile_thread *thread = profile_thread_at(out->profile, index);
        struct thread_summary own = summarise_thread(out->profile, index);

        if (thread->threads == 0 && thread->node_count == 0)
            continue;
        add_index(out, index);
        add_index(out, thread->process);
        add_if(out, thread->thread_id != 0, thread->thread_id);
        add_text(out, thread->name);
        add_number(out, thread->threads);
        add_number(out, own.in_spans_ns);
        add_if(out, thread->thread_id != 0, own.outside_ns);
        end_row(out);
    }
}

/* Several jobs may be joined, so a rank's number is no key. */
#define RANKS                                                                                          \
    "id INTEGER PRIMARY KEY, rank INTEGER, host TEXT, pid INTEGER, threads INTEGER, wall_ns INTEGER, " \
    "useful_ns INTEGER, communication_ns INTEGER, wait_ns INTEGER, cpu_ns INTEGER, peak_memory_bytes INTEGER"

static void list_ranks(struct tabulator *out)
{
    for (uint32_t index = 0; index < PROFILE_COUNT(out->profile, ranks, rank); index++) {
        const struct profile_rank *rank = &PROFILE_ITEMS(out->profile, ranks, rank)[index];
        const uint64_t numbers[] = {rank->life.pid,       rank->threads,          rank->life.wall_ns,
                                    rank_useful_ns(rank), rank->communication_ns, rank->wait_ns};

        add_index(out, index);
        add_index(out, rank->rank);
        add_text(out, rank->life.host);
        for (size_t at = 0; at < COUNT_OF(numbers); at++)
            add_number(out, numbers[at]);
        add_use(out, &rank->life);
        end_row(out);
    }
}

#define RANK_SITES "rank_id INTEGER REFERENCES ranks, " SITE_TIMES

static void list_rank_sites(struct tabulator *out)
{
    struct buffer stakes = {0};

    for (uint32_t index = 0; index < PROFILE_COUNT(out->profile, ranks, rank) && !out->stopped; index++) {
        const struct profile_rank *rank = &PROFILE_ITEMS(out->profile, ranks, rank)[index];

        rank_stakes(out->profile, rank, &stakes);
        for (size_t at = 0; at < BUFFER_COUNT(&stakes, struct profile_stake); at++) {
            struct profile_stake stake = BUFFER_ITEMS(&stakes, struct profile_stake)[at];

            if (out->reader->wants_joined) {
                add_index(out, rank->rank);
                add_text(out, profile_site_at(out->profile, stake.site)->name);
            }
            add_index(out, index);
            add_site_times(out, stake);
            end_row(out);
        }
    }
    note_memory(out, stakes.failed);
    buffer_free(&stakes);
}

/* ---- What happened when ---- */

static void for_each_phase(struct tabulator *out,
                           void (*list)(struct tabulator *out, const struct profile_series *phase))
{
    struct buffer phases = {0};

    phases_list(&phases, out->profile);
    for (size_t index = 0; index < BUFFER_COUNT(&phases, struct profile_series *); index++)
        list(out, BUFFER_ITEMS(&phases, const struct profile_series *)[index]);
    note_memory(out, phases.failed);
    buffer_free(&phases);
}

#define PHASES "name TEXT, at_ns INTEGER, count INTEGER, total_ns INTEGER, min_ns INTEGER, max_ns INTEGER"

static void list_phase(struct tabulator *out, const struct profile_series *phase)
{
    add_text(out, phase->name);
    add_time(out, phase_begin_unix_ns(out->profile, phase));
    add_number(out, phase->count);
    add_number(out, phase_length_ns(phase->sum));
    add_number(out, phase_length_ns(phase->least));
    add_number(out, phase_length_ns(phase->most));
    end_row(out);
}

static void list_phases(struct tabulator *out)
{
    for_each_phase(out, list_phase);
}

#define PHASE_SITES "phase TEXT, " SITE_TIMES ", min_ns INTEGER, max_ns INTEGER"

static void list_sites_of_phase(struct tabulator *out, const struct profile_series *phase)
{
    struct buffer rows = {0};

    phase_select(&rows, out->profile, phase->name, NULL);
    for (size_t index = 0; index < BUFFER_COUNT(&rows, struct phase_row); index++) {
        const struct phase_row *row = &BUFFER_ITEMS(&rows, struct phase_row)[index];

        if (out->reader->wants_joined)
            add_text(out, profile_site_at(out->profile, row->site)->name);
        add_text(out, phase->name);
        add_site_times(out, (struct profile_stake){row->site, row->sums.count, row->sums.total_ns, row->sums.self_ns});
        add_number(out, row->sums.min_ns);
        add_number(out, row->sums.max_ns);
        end_row(out);
    }
    note_memory(out, rows.failed);
    buffer_free(&rows);
}

static void list_phase_sites(struct tabulator *out)
{
    for_each_phase(out, list_sites_of_phase);
}

#define MISSES                                                                                                     \
    PLACE "at_ns INTEGER, duration_ns INTEGER, deadline_ns INTEGER, tag INTEGER, cause TEXT, off_cpu_ns INTEGER, " \
          "where_id INTEGER REFERENCES spans"

static void list_misses(struct tabulator *out)
{
    struct explainer explainer;

    note_memory(out, explainer_open(&explainer, out->profile) != 0);
    for (size_t index = 0; index < PROFILE_COUNT(out->profile, incidents, incident) && !out->error; index++) {
        const struct profile_incident *miss = &PROFILE_ITEMS(out->profile, incidents, incident)[index];
        struct explanation explanation;

        if (miss->reason)
            continue;
        note_memory(out, explain_miss(&explainer, miss, &explanation) != 0);
        add_place(out, miss->thread, miss->path);
        add_time(out, miss->end_unix_ns);
        add_number(out, miss->duration_ns);
        add_number(out, miss->deadline_ns);
        add_tag(out, miss->tag);
        add_text(out, cause_word(explanation.cause));
        add_if(out, miss->cpu_ns != UNKNOWN_CPU, explanation.off_cpu_ns);
        add_index(out, explanation.culprit ? explanation.culprit->path : NO_INDEX);
        end_row(out);
        explanation_free(&explanation);
    }
    explainer_close(&explainer);
}

static bool wants_more(void *context, uint64_t done)
{
    (void)done;
    return !((struct tabulator *)context)->stopped;
}

static void walk_kept(struct tabulator *out, struct trace_visitor visitor)
{
    visitor.context = out;
    visitor.progress = wants_more;

    int error = kept_walk(out->profile, visitor);

    out->error = out->error ? out->error : error;
}

#define KEPT PLACE "begin_ns INTEGER, duration_ns INTEGER, tag INTEGER, async INTEGER"

static void list_kept_span(void *context, const struct trace_source *source, const struct profile_span *span)
{
    struct tabulator *out = context;

    add_place(out, source->thread, span->path);
    add_time(out, span_begin_unix_ns(span));
    add_number(out, span->duration_ns);
    add_tag(out, span->tag);
    add_number(out, span->async);
    end_row(out);
}

static void list_kept(struct tabulator *out)
{
    walk_kept(out, (struct trace_visitor){.span = list_kept_span});
}

#define EVENTS \
    "name TEXT, at_ns INTEGER, value REAL, unit TEXT, process_id INTEGER REFERENCES processes, thinned INTEGER"

static uint64_t event_key(uint32_t process, const struct trace_event *event)
{
    return hash_mix(hash_text(event->site->name), pair_key(process, event->type));
}

static void list_event(struct tabulator *out, uint32_t process, const struct trace_event *event, bool thinned)
{
    bool is_gauge = event->type == SERIES_GAUGE;

    add_text(out, event->site->name);
    add_time(out, event->unix_ns);
    add_real(out, is_gauge ? event->value : NAN);
    add_text(out, is_gauge ? event->site->unit : NULL);
    add_index(out, process);
    add_number(out, thinned);
    end_row(out);
}

static void list_kept_event(void *context, const struct trace_source *source, const struct trace_event *event)
{
    struct tabulator *out = context;

    map_set(&out->kept_events, event_key(source->process, event), 0);
    list_event(out, source->process, event, false);
}

static void list_events(struct tabulator *out)
{
    walk_kept(out, (struct trace_visitor){.event = list_kept_event});
    for (size_t index = 0; index < PROFILE_COUNT(out->profile, samples, sample); index++) {
        const struct profile_sample *sample = &PROFILE_ITEMS(out->profile, samples, sample)[index];
        const struct profile_series *series = &PROFILE_ITEMS(out->profile, series, series)[sample->series];
        struct profile_site site = {.name = series->name, .unit = series->unit};
        struct trace_event event = {&site, series->type, sample->unix_ns, sample->value};

        if (series->type <= SERIES_GAUGE && map_get(&out->kept_events, event_key(sample->process, &event)) == NO_INDEX)
            list_event(out, sample->process, &event, series->sample_count < series->count);
    }
}

#define GAUGES "name TEXT, unit TEXT, count INTEGER, min REAL, mean REAL, max REAL, last REAL"

static void list_gauges(struct tabulator *out)
{
    for (size_t index = 0; index < PROFILE_COUNT(out->profile, series, series); index++) {
        const struct profile_series *series = &PROFILE_ITEMS(out->profile, series, series)[index];

        if (series->type != SERIES_GAUGE)
            continue;
        add_text(out, series->name);
        add_text(out, series->unit);
        add_number(out, series->count);
        add_real(out, series->least);
        add_real(out, series_mean(series));
        add_real(out, series->most);
        add_real(out, series->last);
        end_row(out);
    }
}

/* ---- Words ---- */

static void list_labels(struct tabulator *out)
{
    for (size_t index = 0; index < PROFILE_COUNT(out->profile, labels, label); index++) {
        add_text(out, PROFILE_ITEMS(out->profile, labels, label)[index].key);
        add_text(out, PROFILE_ITEMS(out->profile, labels, label)[index].value);
        end_row(out);
    }
}

static void list_notes(struct tabulator *out)
{
    struct buffer notes = {0};

    notes_gather(&notes, &(struct page){.profile = out->profile, .summary = *out->summary});
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1) {
        add_text(out, notes.bytes + at);
        end_row(out);
    }
    note_memory(out, notes.failed);
    buffer_free(&notes);
}

const struct export_table export_tables[] = {
    {"spans", "", SPANS, list_spans},
    {"sites", "", SITES, list_sites},
    {"run", "", RUN, list_run},
    {"processes", "", PROCESSES, list_processes},
    {"threads", "", THREADS, list_threads},
    {"thread_spans", PLACE_NAMES, PLACE FIGURES, list_thread_spans},
    {"ranks", "", RANKS, list_ranks},
    {"rank_sites", "rank INTEGER, name TEXT, ", RANK_SITES, list_rank_sites},
    {"phases", "", PHASES, list_phases},
    {"phase_sites", "name TEXT, ", PHASE_SITES, list_phase_sites},
    {"misses", PLACE_NAMES, MISSES, list_misses},
    {"kept", PLACE_NAMES, KEPT, list_kept},
    {"events", "", EVENTS, list_events},
    {"gauges", "", GAUGES, list_gauges},
    {"labels", "", "key TEXT, value TEXT", list_labels},
    {"notes", "", "text TEXT", list_notes},
};

int table_list(const struct export_table *table, const struct export_job *job, const struct table_reader *reader)
{
    struct tabulator out = {.profile = job->profile, .summary = &job->summary, .reader = reader};

    table->list(&out);
    note_memory(&out, out.path.failed || out.kept_events.failed);
    buffer_free(&out.path);
    map_free(&out.kept_events);
    return out.error;
}
