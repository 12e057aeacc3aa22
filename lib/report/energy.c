/* The text on energy. */
#include "report/energy.h"

#include <math.h>

#include "profile/energy.h"
#include "profile/phases.h"
#include "report/table.h"
#include "report/units.h"

struct listing {
    struct page *page;
    const struct energy *energy;
    const struct buffer *rows;
    struct phrase cells[6];
    char name[256], remark[256];
    bool marked_short, marked_async;
};

static struct phrase say_measure(double value, const char *unit)
{
    const char *prefix = value >= 0.9995 || value == 0 ? "" : value >= 0.9995e-3 ? "m" : "u";
    struct phrase phrase = {""};

    if (isnan(value))
        return phrase;
    phrase = say_quantity(value * (*prefix == 'm' ? 1e3 : *prefix == 'u' ? 1e6 : 1), "");

    /* A prefix belongs to the unit. */
    int digits = (int)strcspn(phrase.text, "kMGTP");
    struct phrase whole;

    snprintf(whole.text, sizeof whole.text, "%.*s %.1s%s%s", LESSER(digits, 32), phrase.text, phrase.text + digits,
             prefix, unit);
    return whole;
}

static void set_cells(struct listing *listing, struct table_row *out, const struct phrase *cells, size_t count)
{
    for (size_t column = 0; column < count; column++) {
        listing->cells[column] = cells[column];
        out->cells[column] = listing->cells[column].text;
    }
}

/* Each mark is empty, or starts with a comma and a space. */
static void set_remark(struct listing *listing, struct table_row *out, const char *first, const char *second,
                       const char *third)
{
    char marks[200];

    snprintf(marks, sizeof marks, "%s%s%s", first, second, third);
    if (marks[0])
        snprintf(listing->remark, sizeof listing->remark, " [%s]", marks + 2);
    out->remark = marks[0] ? listing->remark : "";
}

static void describe_sensor(void *context, size_t index, struct table_row *out)
{
    static const char *const sources[SOURCES] = {"", ", summed power", ", summed averaged power"};
    struct listing *listing = context;
    const struct energy_store *store = listing->page->profile->energy;
    const struct energy_sensor *sensor = &ENERGY_ITEMS(store, sensors, sensor)[index];
    struct sensor_figures figures = energy_of_sensor(store, sensor);
    const struct phrase cells[] = {say_measure(figures.joules, "J"), say_measure(figures.mean_watts, "W")};

    set_cells(listing, out, cells, COUNT_OF(cells));
    snprintf(listing->name, sizeof listing->name, "%.64s%s%.96s%s%.64s", sensor->name, *sensor->model ? ", " : "",
             sensor->model, store->has_several_hosts ? " on " : "", store->has_several_hosts ? sensor->host : "");
    out->name = listing->name;
    out->style = sensor->flags & SENSOR_COUNTED ? STYLE_PLAIN : STYLE_FAINT;
    set_remark(listing, out, sensor->flags & SENSOR_COUNTED ? "" : ", not in the total", sources[sensor->source],
               figures.gap_ns > 0 ? ", gap" : "");
}

static void describe_figures(struct listing *listing, const struct energy_figures *figures, struct table_row *out)
{
    const struct phrase none = {""};
    bool known = !isnan(figures->joules);
    const struct phrase cells[] = {say_measure(figures->joules, "J"),
                                   known ? say_percent(100 * figures->joules / listing->energy->run.joules) : none,
                                   say_measure(figures->self_joules, "J"), say_measure(figures->mean_watts, "W"),
                                   say_measure(figures->part_joules[PART_GPU], "J")};

    set_cells(listing, out, cells, COUNT_OF(cells));
    set_remark(listing, out, known && figures->too_short ? ", short" : "", figures->async ? ", async" : "",
               figures->gap ? ", gap" : "");
    listing->marked_short |= known && figures->too_short;
    listing->marked_async |= figures->async;
}

static void describe_span(void *context, size_t index, struct table_row *out)
{
    struct listing *listing = context;
    const struct row *row = &BUFFER_ITEMS(listing->rows, struct row)[index];

    describe_figures(listing,
                     row->path == NO_INDEX ? energy_at(&listing->energy->sites, row->site)
                                           : energy_at(&listing->energy->paths, row->path),
                     out);
    out->name = profile_site_at(listing->page->profile, row->site)->name;
    out->indent = row->depth > 0 ? row->depth - 1 : 0;
}

static void describe_phase(void *context, size_t index, struct table_row *out)
{
    struct listing *listing = context;
    const struct profile_series *phase = BUFFER_ITEMS(listing->rows, const struct profile_series *)[index];
    const struct profile_series *first = PROFILE_ITEMS(listing->page->profile, series, series);

    describe_figures(listing, energy_at(&listing->energy->series, (size_t)(phase - first)), out);
    out->name = phase->name;
}

static void put_rows(struct listing *listing, bool of_spans, size_t count, size_t left_out)
{
    const double *parts = listing->energy->run.part_joules;

    if (count == 0)
        return;
    put_heading(listing->page, of_spans ? "Energy of spans" : "Energy of phases");
    put_table(listing->page, &(struct table){
                                 .columns = {{"energy", 0},
                                             {"of run", 2},
                                             {of_spans ? "self" : NULL, 1},
                                             {"power", 0},
                                             {isnan(parts[PART_CPU]) || isnan(parts[PART_GPU]) ? NULL : "on GPUs", 3}},
                                 .name_heading = of_spans ? "span" : "phase",
                                 .row_count = count,
                                 .describe = of_spans ? describe_span : describe_phase,
                                 .context = listing,
                             });
    end_section(listing->page, left_out);
}

static void put_tokens(struct page *page, const struct energy *energy, struct buffer *line)
{
    for (enum llm_measure kind = 0; kind < LLM_KINDS; kind++) {
        const struct token_energy *steps = &energy->steps[kind];

        if (kind != LLM_WARM_UP && !isnan(steps->joules_per_token))
            buffer_printf(line, "%s%s in %s steps (the mean of %s)", line->length > 0 ? "; " : "a token took ",
                          say_measure(steps->joules_per_token, "J").text, llm_kind_word(kind),
                          say_count((uint128)steps->tokens).text);
    }
    if (line->length > 0)
        put_line(page, " ", line);
}

static void put_total(struct listing *listing, struct buffer *line)
{
    struct page *page = listing->page;
    const struct energy *energy = listing->energy;
    size_t sensors = ENERGY_COUNT(page->profile->energy, sensors, sensor);

    put_heading(page, "Energy");
    if (isnan(energy->run.joules))
        buffer_add(line, "not measured; the notes say why");
    else
        buffer_printf(line, "%s%s in %s, a mean of %s; this includes whatever else the hardware did",
                      energy->run.gap ? "at least " : "", say_measure(energy->run.joules, "J").text,
                      say_duration(energy->watched_ns).text, say_measure(energy->run.mean_watts, "W").text);
    put_line(page, " ", line);
    put_tokens(page, energy, line);
    if (sensors > 0)
        put_table(page, &(struct table){.columns = {{"energy", 0}, {"power", 0}},
                                        .name_heading = "sensor",
                                        .row_count = items_to_show(page, sensors),
                                        .describe = describe_sensor,
                                        .context = listing});
    end_section(page, sensors - items_to_show(page, sensors));
}

static void put_legend(struct listing *listing, struct buffer *line, bool has_spans)
{
    struct page *page = listing->page;

    if (has_spans)
        buffer_printf(line, "%s went to no span. ", say_measure(listing->energy->run.self_joules, "J").text);
    if (page->summary.threads > 1)
        buffer_add(line, "Threads and ranks that run at once get equal shares, and a power is that of one of them. ");
    buffer_printf(line, "The readings resolve %s%s. ", say_duration(listing->energy->resolution_ns).text,
                  listing->marked_short ? ", so what is marked short leans toward the power of its surroundings" : "");
    if (listing->marked_async)
        buffer_add(line, "An async span shows all that was drawn while it ran, which other spans show too. ");
    line->length = subtract_or_zero(line->length, 1);
    put_line(page, " ", line);
    end_section(page, 0);
}

static void put_shares(struct listing *listing, struct buffer *line)
{
    struct page *page = listing->page;
    struct buffer phases = {0};
    struct rows rows = {0};

    phases_list(&phases, page->profile);
    if (!page->options->by_phase)
        page_select(page, &rows, ALL_THREADS, &page->options->selection);

    size_t count = BUFFER_COUNT(&phases, struct profile_series *),
           shown = page->options->by_phase ? count : items_to_show(page, count);

    listing->rows = &phases;
    put_rows(listing, false, shown, count - shown);
    listing->rows = &rows.items;
    put_rows(listing, true, rows_count(&rows), 0);
    listing->rows = NULL;
    if (count + rows_count(&rows) > 0)
        put_legend(listing, line, rows_count(&rows) > 0);
    page->out.failed |= phases.failed;
    buffer_free(&phases);
    rows_free(&rows);
}

void put_energy(struct page *page)
{
    struct energy energy;
    struct listing listing = {.page = page, .energy = &energy};
    struct buffer line = {0};

    if (!page->profile->energy)
        return;
    if (energy_figure(&energy, page->profile) == 0) {
        put_total(&listing, &line);
        if (!isnan(energy.run.joules))
            put_shares(&listing, &line);
    } else {
        page->out.failed = true;
    }
    buffer_free(&line);
    energy_free(&energy);
}

void add_energy_notes(struct buffer *notes, const struct page *page)
{
    const struct energy_store *store = page->profile->energy;
    uint64_t ranks = 0;

    if (!store)
        return;
    for (size_t index = 0; index < ENERGY_COUNT(store, sensors, sensor); index++) {
        const struct energy_sensor *sensor = &ENERGY_ITEMS(store, sensors, sensor)[index];
        uint64_t gap_ns = energy_of_sensor(store, sensor).gap_ns;

        if (gap_ns > 0)
            buffer_printf(notes,
                          "The energy of %s on %s has a gap of %s, which is left out: the sensor could not be read, "
                          "was reset, or may have wrapped unseen.%c",
                          sensor->name, sensor->host, say_duration(gap_ns).text, 0);
    }
    for (size_t index = 0; index < ENERGY_COUNT(store, recordings, recording); index++) {
        const struct energy_recording *recording = &ENERGY_ITEMS(store, recordings, recording)[index];

        ranks += recording->of_rank && !recording->replaced;
    }
    if (ranks > 0 && ranks < page->summary.ranks)
        buffer_printf(notes,
                      "Energy is from only %s of %s ranks; the others ran without --energy, were killed with their "
                      "launchers, or have yet to add theirs. Hosts may be missing, and the ranks that are here were "
                      "given their neighbours' share.%c",
                      say_count(ranks).text, say_count(page->summary.ranks).text, 0);
}
