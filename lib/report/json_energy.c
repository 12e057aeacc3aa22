/* The member "energy" of the JSON report. docs/energy.md lists its fields. */
#include "profile/energy.h"
#include "profile/phases.h"
#include "report/energy.h"
#include "report/json_writer.h"

static void put_totals(struct page *page, const struct energy_figures *figures)
{
    json_real(page, "joules", figures->joules);
    json_real(page, "mean_watts", figures->mean_watts);
    json_real(page, "cpu_joules", figures->part_joules[PART_CPU]);
    json_real(page, "gpu_joules", figures->part_joules[PART_GPU]);
    json_truth(page, "gap", figures->gap);
}

static void end_row(struct page *page, const struct energy_figures *figures)
{
    put_totals(page, figures);
    json_real(page, "self_joules", figures->self_joules);
    json_truth(page, "too_short", figures->too_short);
    json_truth(page, "async", figures->async);
    buffer_add(&page->out, "}");
}

static void put_sensors(struct page *page)
{
    static const char *const domains[DOMAINS] = {"other", "package", "dram", "core", "uncore", "platform", "gpu"};
    static const char *const sources[SOURCES] = {"counter", "power", "averaged power"};
    const struct energy_store *store = page->profile->energy;

    json_list(page, "sensors");
    for (size_t index = 0; index < ENERGY_COUNT(store, sensors, sensor); index++) {
        const struct energy_sensor *sensor = &ENERGY_ITEMS(store, sensors, sensor)[index];
        struct sensor_figures figures = energy_of_sensor(store, sensor);

        json_item(page);
        json_string(page, "host", sensor->host);
        json_string(page, "name", sensor->name);
        json_string(page, "id", sensor->id);
        json_string(page, "model", sensor->model);
        json_string(page, "domain", domains[sensor->domain]);
        json_string(page, "source", sources[sensor->source]);
        json_truth(page, "counted", sensor->flags & SENSOR_COUNTED);
        json_real(page, "joules", figures.joules);
        json_real(page, "mean_watts", figures.mean_watts);
        json_integer(page, "gap_ns", figures.gap_ns);
        if (sensor->gauge)
            json_string(page, "gauge", sensor->gauge);
        else
            json_word(page, "gauge", "null");
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_spans(struct page *page, const struct energy *energy, bool flat)
{
    struct selection selection = page->options->selection;
    struct rows rows;

    selection.flat = flat;
    page_select(page, &rows, ALL_THREADS, &selection);
    json_list(page, flat ? "sites" : "spans");
    for (size_t index = 0; index < rows_count(&rows) && !page->error; index++) {
        const struct row *row = row_at(&rows, index);

        json_item(page);
        if (flat)
            json_string(page, "name", profile_site_at(page->profile, row->site)->name);
        else
            json_path(page, row->path);
        end_row(page, flat ? energy_at(&energy->sites, row->site) : energy_at(&energy->paths, row->path));
    }
    buffer_add(&page->out, "]");
    rows_free(&rows);
}

static void put_phases(struct page *page, const struct energy *energy)
{
    struct buffer phases = {0};

    phases_list(&phases, page->profile);
    json_list(page, "phases");
    for (size_t index = 0; index < BUFFER_COUNT(&phases, struct profile_series *); index++) {
        const struct profile_series *phase = BUFFER_ITEMS(&phases, const struct profile_series *)[index];

        json_item(page);
        json_string(page, "name", phase->name);
        end_row(page, energy_at(&energy->series, (size_t)(phase - PROFILE_ITEMS(page->profile, series, series))));
    }
    buffer_add(&page->out, "]");
    page->out.failed |= phases.failed;
    buffer_free(&phases);
}

static void put_tokens(struct page *page, const struct energy *energy)
{
    json_real(page, "joules_per_token", energy->steps[LLM_DECODE].joules_per_token);
    json_list(page, "steps");
    for (enum llm_measure kind = 0; kind < LLM_KINDS; kind++) {
        if (energy->steps[kind].tokens == 0)
            continue;
        json_item(page);
        json_string(page, "kind", llm_kind_word(kind));
        json_real(page, "tokens", energy->steps[kind].tokens);
        json_real(page, "joules", energy->steps[kind].joules);
        json_real(page, "joules_per_token", energy->steps[kind].joules_per_token);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

void json_energy(struct page *page)
{
    struct energy energy;

    json_break_line(page);
    json_word(page, "energy", page->profile->energy ? "{" : "null");
    if (!page->profile->energy)
        return;
    if (energy_figure(&energy, page->profile) == 0) {
        put_totals(page, &energy.run);
        json_real(page, "outside_joules", energy.run.self_joules);
        json_integer(page, "watched_ns", energy.watched_ns);
        json_integer(page, "resolution_ns", energy.resolution_ns);
        put_tokens(page, &energy);
        put_sensors(page);
        if (!page->options->brief)
            put_spans(page, &energy, false);
        put_spans(page, &energy, true);
        put_phases(page, &energy);
    } else {
        page->out.failed = true;
    }
    buffer_add(&page->out, "}");
    energy_free(&energy);
}
