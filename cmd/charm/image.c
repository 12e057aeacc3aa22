#include "charm/image.h"

#include <inttypes.h>
#include <stdio.h>

#include "format/writer.h"
#include "segment/layout.h"

#define THREAD_NUMBER 1

/* Charm++ cuts every bin to whole microseconds, so a small difference is no news. */
#define NOTABLE_DIFFERENCE_PERCENT 1

struct pe_writer {
    struct set_image *image;
    /* A reader must meet a site before its path, and that before its figures. Apart, they also fill whole chunks. */
    struct writer sites, paths, nodes, strips, rest;
    uint32_t next_id; /* entries come first, from 1 */
    struct map paths_made;
};

static void put_process(struct writer *writer, const struct set_image *image, uint32_t pe, uint64_t wall_ns)
{
    const uint64_t no_clock_or_pause[9] = {0};
    const uint64_t job[] = {pe + 1, image->sts->pes, image->id, 0, 0};
    struct life life = image->life;
    char name[32];

    /* The files have no process id, but a main thread is known by sharing one that is not 0. */
    life.pid = pe + 1;
    life.wall_ns = wall_ns;
    writer_record(writer, CHUNK_PROCESS);
    put_life(writer, &life);
    put_number(writer, image->id);
    put_text(writer, image->program);
    put_numbers(writer, no_clock_or_pause, COUNT_OF(no_clock_or_pause));
    put_text(writer, "");
    put_numbers(writer, job, COUNT_OF(job));

    snprintf(name, sizeof name, "PE %u", pe);
    writer_record(writer, CHUNK_THREADS);
    put_numbers(writer, (const uint64_t[]){THREAD_NUMBER, life.pid}, 2);
    put_text(writer, name);
    put_numbers(writer, (const uint64_t[]){1, 0, wall_ns, 0}, 4);
}

static uint32_t put_site(struct pe_writer *writer, uint32_t id, lapse_kind kind, struct sts_entry names)
{
    const char *const texts[] = {names.name, "", "", names.category};

    writer_record(&writer->sites, CHUNK_SITES);
    put_numbers(&writer->sites, (const uint64_t[]){id, kind, 0, 0, 0}, 5);
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        put_text(&writer->sites, texts[index]);
    return id;
}

static uint32_t numbered_site(struct pe_writer *writer, const char *word, uint64_t number)
{
    char name[32];

    snprintf(name, sizeof name, "%s %" PRIu64, word, number);
    return put_site(writer, writer->next_id++, LAPSE_GENERIC, (struct sts_entry){name, ""});
}

static uint32_t put_path(struct pe_writer *writer, uint32_t site)
{
    writer_record(&writer->paths, CHUNK_PATHS);
    put_numbers(&writer->paths, (const uint64_t[]){site, 0, site}, 3);
    return site;
}

static uint32_t path_of_entry(struct pe_writer *writer, uint32_t entry)
{
    if (map_get(&writer->paths_made, entry) == NO_INDEX)
        map_set(&writer->paths_made, entry,
                put_path(writer, put_site(writer, entry + 1, LAPSE_GENERIC, writer->image->sts->entries[entry])));
    return entry + 1;
}

/* No span is `timed`, which tells every reader that the minimum, the spread and the percentiles are unknown. */
static void put_node(struct pe_writer *writer, uint32_t path, uint64_t count, uint64_t total_ns, uint64_t max_ns)
{
    const uint64_t numbers[18] = {THREAD_NUMBER, path, [3] = count, [7] = total_ns, total_ns, [11] = max_ns};

    writer_record(&writer->nodes, CHUNK_NODES);
    put_numbers(&writer->nodes, numbers, COUNT_OF(numbers));
}

/* Shares out a total over the bins, in whole numbers that add up to it. */
struct spreader {
    const struct bin_row *row;
    uint64_t total, passed, given;
};

static uint64_t spread_next(struct spreader *spreader, size_t bin)
{
    uint64_t before = spreader->given;

    if (!spreader->row || spreader->row->total == 0)
        return 0;
    spreader->passed += spreader->row->values[bin];
    spreader->given = (uint64_t)((uint128)spreader->total * spreader->passed / spreader->row->total);
    return spreader->given - before;
}

static void put_strip(struct pe_writer *writer, uint32_t path, const struct bin_shape *shape, struct spreader times,
                      struct spreader calls)
{
    size_t first = times.row->first, end = times.row->end;

    if (calls.row && calls.row->total > 0) {
        first = times.row->total > 0 ? LESSER(first, calls.row->first) : calls.row->first;
        end = GREATER(end, calls.row->end);
    }
    writer_record(&writer->strips, CHUNK_BINS);
    put_numbers(&writer->strips,
                (const uint64_t[]){THREAD_NUMBER, path, shape->width_ns * shape->merged, first, end - first}, 5);
    for (size_t bin = first; bin < end; bin++) {
        put_number(&writer->strips, spread_next(&times, bin));
        put_number(&writer->strips, spread_next(&calls, bin));
    }
}

/* Returns the path of a new site that has these bins. */
static uint32_t put_percents(struct pe_writer *writer, const char *name, lapse_kind kind, const struct bin_shape *shape,
                             struct spreader times)
{
    uint32_t path = put_path(writer, put_site(writer, writer->next_id++, kind, (struct sts_entry){name, ""}));

    put_strip(writer, path, shape, times, (struct spreader){0});
    return path;
}

static struct spreader time_in_percents(const struct bin_shape *shape, const struct bin_row *row)
{
    return (struct spreader){.row = row, .total = (uint64_t)((uint128)row->total * shape->width_ns / 100)};
}

static void put_idle(struct pe_writer *writer, const struct pe_summary *summary)
{
    struct spreader idle = time_in_percents(&summary->shape, &summary->idle);

    if (idle.total == 0)
        return;
    put_node(writer, put_percents(writer, "(idle)", LAPSE_WAIT, &summary->shape, idle), 0, idle.total, 0);
    writer->image->findings.has_idle = true;
}

/* Old versions do not tell idle time from overhead. Left outside any span, both would count as work in the balance. */
static void put_time_outside_entries(struct pe_writer *writer, const struct pe_summary *summary)
{
    const struct bin_shape *shape = &summary->shape;
    struct bin_row rest = {.end = ROUND_UP(shape->count, shape->merged) / shape->merged};
    struct spreader times = {.row = &rest, .total = shape_length_ns(shape)};

    for (size_t bin = 0; bin < rest.end; bin++) {
        uint64_t whole = 100 * LESSER(shape->merged, shape->count - bin * shape->merged);

        rest.values[bin] = subtract_or_zero(whole, summary->busy.values[bin]);
        rest.total += rest.values[bin];
    }
    for (uint32_t entry = 0; entry < writer->image->sts->entry_count; entry++)
        times.total = subtract_or_zero(
            times.total, BUFFER_ITEMS(&summary->entries, struct entry_figures)[entry].total_us * NS_PER_MICROSECOND);
    if (times.total > 0)
        put_node(writer, put_percents(writer, "(idle or overhead)", LAPSE_WAIT, shape, times), 0, times.total, 0);
}

/* An export clamps a total, but the bins still add up to it. */
static uint64_t unclamped(uint64_t figure, const struct bin_row *row)
{
    return figure == LARGEST_FIGURE ? GREATER(figure, row->total) : figure;
}

static bool differs_notably(uint64_t total_us, const struct bin_row *row, const struct bin_shape *shape)
{
    uint64_t difference_us = GREATER(total_us, row->total) - LESSER(total_us, row->total);

    return difference_us > total_us * NOTABLE_DIFFERENCE_PERCENT / 100 + (row->end - row->first) * shape->merged;
}

/* Charm++ keeps totals and bins apart, and they disagree. The totals win, and the bins say when they were spent. */
static void put_entry(struct pe_writer *writer, uint32_t entry, struct entry_figures figures,
                      const struct pe_detail *detail)
{
    struct findings *findings = &writer->image->findings;

    if (detail) {
        figures.total_us = unclamped(figures.total_us, &detail->times_us);
        figures.calls = unclamped(figures.calls, &detail->calls);
        findings->rescaled_entries += differs_notably(figures.total_us, &detail->times_us, &detail->shape);
    }
    if (figures.calls == 0 && figures.total_us == 0)
        return;
    findings->clamped_entries +=
        figures.total_us == LARGEST_FIGURE || figures.calls == LARGEST_FIGURE || figures.max_us == LARGEST_FIGURE;

    uint32_t path = path_of_entry(writer, entry);
    uint64_t total_ns = figures.total_us * NS_PER_MICROSECOND;

    put_node(writer, path, figures.calls, total_ns, figures.max_us * NS_PER_MICROSECOND);
    if (detail)
        put_strip(writer, path, &detail->shape, (struct spreader){.row = &detail->times_us, .total = total_ns},
                  (struct spreader){.row = &detail->calls, .total = figures.calls});
}

static void put_entries(struct pe_writer *writer, const struct pe_summary *summary, struct pe_detail *detail)
{
    const struct entry_figures *entries = BUFFER_ITEMS(&summary->entries, struct entry_figures);
    uint32_t entry = 0;

    for (; detail && detail_next(detail); entry++)
        put_entry(writer, entry, entries[entry], detail);
    for (; entry < writer->image->sts->entry_count; entry++)
        put_entry(writer, entry, entries[entry], NULL);
    if (!detail)
        put_percents(writer, "(all entries)", LAPSE_GENERIC, &summary->shape,
                     time_in_percents(&summary->shape, &summary->busy));
}

/* Returns its site. The files do not say when a phase began or ended, so it has no stretches. */
static uint32_t put_phase(struct pe_writer *writer, uint32_t number)
{
    const uint64_t numbers[9] = {numbered_site(writer, "phase", number), SERIES_PHASE};

    writer_record(&writer->rest, CHUNK_SERIES);
    put_numbers(&writer->rest, numbers, COUNT_OF(numbers));
    return (uint32_t)numbers[0];
}

static void put_phases(struct pe_writer *writer, const struct buffer *phases)
{
    const struct phase_figures *parts = BUFFER_ITEMS(phases, struct phase_figures);
    uint32_t site = 0;

    for (size_t index = 0; index < BUFFER_COUNT(phases, struct phase_figures); index++) {
        const struct entry_figures *figures = &parts[index].figures;
        uint64_t total_ns = figures->total_us * NS_PER_MICROSECOND;

        if (index == 0 || parts[index].phase != parts[index - 1].phase)
            site = put_phase(writer, parts[index].phase);

        const uint64_t numbers[] = {
            site, path_of_entry(writer, parts[index].entry), 0, figures->calls, total_ns, total_ns,
            0,    figures->max_us * NS_PER_MICROSECOND};

        writer_record(&writer->rest, CHUNK_SHARES);
        put_numbers(&writer->rest, numbers, COUNT_OF(numbers));
    }
}

/* As a recorder does, this counts them all and keeps the times of some, evenly chosen. */
static void put_series(struct pe_writer *writer, const struct mark_time *marks, size_t count)
{
    size_t kept = LESSER(count, SERIES_SAMPLES);
    const uint64_t numbers[] = {
        numbered_site(writer, "mark", marks->number), SERIES_MARK, count, marks[count - 1].at_ns, 0, 0, 0, 0, kept};

    writer_record(&writer->rest, CHUNK_SERIES);
    put_numbers(&writer->rest, numbers, COUNT_OF(numbers));
    for (size_t index = 0; index < kept; index++)
        put_numbers(&writer->rest, (const uint64_t[]){marks[index * count / kept].at_ns, 0}, 2);
}

static void put_marks(struct pe_writer *writer, const struct buffer *all)
{
    const struct mark_time *marks = BUFFER_ITEMS(all, struct mark_time);
    size_t count = BUFFER_COUNT(all, struct mark_time);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && marks[end].number == marks[first].number)
            end++;
        put_series(writer, marks + first, end - first);
    }
}

void image_add_pe(struct set_image *image, uint32_t pe, const struct pe_summary *summary, struct pe_detail *detail)
{
    uint64_t wall_ns = GREATER(shape_length_ns(&summary->shape), detail ? shape_length_ns(&detail->shape) : 0);
    struct writer whole = {.out = &image->bytes, .id = hash_mix(image->id, pe + 1)};
    struct pe_writer writer = {.image = image, .next_id = image->sts->entry_count + 1};
    struct writer *parts[] = {&writer.sites, &writer.paths, &writer.nodes, &writer.strips, &writer.rest};
    struct buffer chunks[COUNT_OF(parts)] = {0};

    for (size_t index = 0; index < COUNT_OF(parts); index++)
        *parts[index] = (struct writer){.out = &chunks[index], .id = whole.id};
    put_entries(&writer, summary, detail);
    if (summary->has_idle_line)
        put_idle(&writer, summary);
    else
        put_time_outside_entries(&writer, summary);
    put_phases(&writer, &summary->phases);
    put_marks(&writer, &summary->marks);

    put_process(&whole, image, pe, wall_ns);
    for (size_t index = 0; index < COUNT_OF(parts); index++)
        writer_take_over(&whole, parts[index]);
    writer_record(&whole, CHUNK_DONE);
    put_number(&whole, 0);
    writer_close(&whole);
    image->life.wall_ns = GREATER(image->life.wall_ns, wall_ns);
    image->bytes.failed |= writer.paths_made.failed;
    map_free(&writer.paths_made);
}
