#include "profile/reduce.h"

#include <stdlib.h>

#include "format/span_code.h"
#include "format/writer.h"
#include "profile/figures.h"
#include "profile/operators.h"
#include "profile/order.h"
#include "profile/ranks.h"
#include "segment/bins.h"

struct reducer {
    const struct profile *profile;
    struct writer writer;
    struct profile_process sum;
    uint32_t next_site; /* ids after those of the profile's sites go to names of events */
    struct buffer order;
    struct adder adder;
    lapse_bin bins[MOST_BINS + 1];
};

bool reduce_would_lose_detail(const struct profile *profile)
{
    return profile->queues.length > 0 || profile->incidents.length > 0;
}

static void add_process(struct profile_process *sum, const struct profile_process *process)
{
    const struct life *life = &process->life;
    uint64_t end_unix_ns = GREATER(sum->life.start_unix_ns + sum->life.wall_ns, life->start_unix_ns + life->wall_ns);

    sum->life.start_unix_ns = LESSER(sum->life.start_unix_ns, life->start_unix_ns);
    sum->life.wall_ns = end_unix_ns - sum->life.start_unix_ns;
    if (ending_interest(life) > ending_interest(&sum->life)) {
        sum->life.ending = life->ending;
        sum->life.status = life->status;
    }
    sum->life.cpu_ns += life->cpu_ns;
    sum->life.peak_bytes = GREATER(sum->life.peak_bytes, life->peak_bytes);
    sum->id += process->stands_for ? process->id : hash_mix(process->id, 1);
    sum->stands_for += GREATER(process->stands_for, 1);
    sum->dropped += process->dropped;
    sum->flags |= process->flags;
    sum->ranks = GREATER(sum->ranks, process->ranks);
    sum->clock_error_ns = GREATER(sum->clock_error_ns, process->clock_error_ns);
    sum->paused_ns = GREATER(sum->paused_ns, process->paused_ns);
    sum->reset_ns = GREATER(sum->reset_ns, process->reset_ns);
    sum->switched = *sum->switched ? sum->switched : process->switched;
}

static void write_process(struct reducer *reducer)
{
    const struct profile *profile = reducer->profile;
    struct profile_process *sum = &reducer->sum;
    struct writer *writer = &reducer->writer;

    *sum = *profile_process_at(profile, 0);
    sum->id = sum->stands_for = sum->dropped = sum->life.cpu_ns = sum->life.pid = 0;
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, processes, process); index++)
        add_process(sum, profile_process_at(profile, index));
    writer->id = sum->id;
    writer_record(writer, CHUNK_PROCESS);
    put_life(writer, &sum->life);
    put_number(writer, sum->run_id);
    put_text(writer, sum->program);

    const uint64_t before[] = {sum->clock_source,    sum->clock_mode,   sum->tick_fs,
                               sum->ordered_cost_ps, sum->fast_cost_ps, sum->dropped,
                               sum->paused,          sum->paused_ns,    sum->reset_ns};
    const uint64_t after[] = {0,
                              sum->ranks,
                              sum->job_id,
                              sum->clock_error_ns,
                              sum->stands_for,
                              sum->budget_ppm,
                              sum->counted_cost_ps,
                              sum->sample_cost_ps};

    put_numbers(writer, before, COUNT_OF(before));
    put_text(writer, sum->switched);
    put_numbers(writer, after, COUNT_OF(after));
}

static uint64_t since_start(const struct reducer *reducer, uint64_t unix_ns)
{
    return subtract_or_zero(unix_ns, reducer->sum.life.start_unix_ns);
}

static uint32_t declare(struct reducer *reducer, const struct profile_site *site)
{
    const uint64_t numbers[] = {++reducer->next_site, site->kind, site->flags, site->line, site->deadline_ns};
    const char *const texts[] = {site->recorded_name, site->file, site->unit, site->category};

    writer_record(&reducer->writer, CHUNK_SITES);
    put_numbers(&reducer->writer, numbers, COUNT_OF(numbers));
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        put_text(&reducer->writer, texts[index] ? texts[index] : "");
    return reducer->next_site;
}

static void write_tree(struct reducer *reducer)
{
    const struct profile *profile = reducer->profile;
    uint64_t threads = 0;

    for (uint32_t site = 0; site < PROFILE_COUNT(profile, sites, site); site++)
        declare(reducer, profile_site_at(profile, site));
    for (uint32_t path = 0; path < PROFILE_COUNT(profile, paths, path); path++) {
        const uint64_t numbers[] = {path + 1, profile_path_at(profile, path)->parent + 1,
                                    profile_path_at(profile, path)->site + 1};

        writer_record(&reducer->writer, CHUNK_PATHS);
        put_numbers(&reducer->writer, numbers, COUNT_OF(numbers));
    }
    for (uint32_t thread = 0; thread < PROFILE_COUNT(profile, threads, thread); thread++)
        threads += profile_thread_at(profile, thread)->threads;
    writer_record(&reducer->writer, CHUNK_THREADS);
    put_numbers(&reducer->writer, (const uint64_t[]){SHARED_THREAD_NUMBER, 0}, 2);
    put_text(&reducer->writer, "(all ranks)");
    put_numbers(&reducer->writer, (const uint64_t[]){threads, 0, reducer->sum.life.wall_ns, 0}, 4);
}

static void put_histogram(struct writer *writer, const struct adder *adder)
{
    uint64_t used = 0, previous = 0;

    for (int pass = 0; pass < 2; pass++) {
        for (uint64_t left = adder->octaves; left; left &= left - 1) {
            for (unsigned bucket = (unsigned)__builtin_ctzll(left) * OCTAVE_BUCKETS, end = bucket + OCTAVE_BUCKETS;
                 bucket < end; bucket++) {
                used += adder->counts[bucket] > 0;
                if (pass == 1 && adder->counts[bucket] > 0) {
                    put_numbers(writer, (const uint64_t[]){bucket - previous, adder->counts[bucket]}, 2);
                    previous = bucket;
                }
            }
        }
        if (pass == 0)
            put_number(writer, used);
    }
}

static void put_estimate(struct writer *writer, const struct skipped_runs *estimate)
{
    const uint128 numbers[ESTIMATE_FIELDS] = {estimate->runs, estimate->samples, estimate->ns, estimate->below_ns,
                                              estimate->above_ns};

    for (size_t field = 0; field < ESTIMATE_FIELDS && estimate->runs > 0; field++)
        put_number(writer, numbers[field]);
}

static void write_nodes(struct reducer *reducer, const struct buffer *all, enum chunk_type type)
{
    const struct profile_node *nodes = BUFFER_ITEMS(all, struct profile_node);
    const struct sums *sums = &reducer->adder.figures.sums;
    struct writer *writer = &reducer->writer;

    for (size_t index = 0; index < BUFFER_COUNT(all, struct profile_node); index++)
        order_add(&reducer->order, pair_key(nodes[index].path, nodes[index].flags), index);
    for (struct order_group group = {0}; order_next(&reducer->order, &group);) {
        for (size_t at = 0; at < group.count; at++)
            adder_add(&reducer->adder, &nodes[group.items[at].index], false);

        const struct profile_node *first = &nodes[group.items[0].index];
        const uint128 numbers[] = {SHARED_THREAD_NUMBER,
                                   first->path + 1,
                                   first->flags,
                                   sums->count,
                                   sums->timed,
                                   sums->fast_runs,
                                   sums->missed,
                                   sums->total_ns,
                                   sums->self_ns,
                                   sums->squares,
                                   sums->min_ns,
                                   sums->max_ns,
                                   since_start(reducer, sums->max_unix_ns),
                                   sums->work,
                                   sums->open,
                                   sums->open_ns,
                                   sums->open_self_ns};

        writer_record(writer, type);
        for (size_t field = 0; field < COUNT_OF(numbers); field++)
            put_number(writer, numbers[field]);
        put_histogram(writer, &reducer->adder);
        put_estimate(writer, &sums->estimate);
        adder_result(&reducer->adder);
    }
}

/* The grid that a process of this life has. The last bin runs past its end. */
static struct grid own_grid(const struct life *life)
{
    uint64_t width_ns = bin_width(life->wall_ns) * EDGE_NS, count = life->wall_ns / width_ns + 1;

    return (struct grid){life->start_unix_ns, life->start_unix_ns + count * width_ns, count};
}

static void append_number(struct buffer *out, uint64_t number)
{
    char coded[10];

    buffer_append(out, coded, (size_t)(code_number(coded, number) - coded));
}

#define ANY_KIND (-1)

static uint64_t time_of_kind(const lapse_bin *bin, int kind)
{
    return kind == LAPSE_WAIT            ? bin->idle_ns
           : kind == LAPSE_COMMUNICATION ? bin->communication_ns
           : kind == LAPSE_GENERIC       ? bin->busy_ns
                                         : bin_self_ns(bin);
}

/* The counts go with the busy time, so that they are there once. */
static void append_strip(struct buffer *out, const struct grid *grid, const lapse_bin *bins, int kind)
{
    bool counted = kind == ANY_KIND || kind == LAPSE_GENERIC;
    size_t first = 0, end = grid->count;

    while (first < end && !time_of_kind(&bins[first], kind) && !(counted && bins[first].count))
        first++;
    while (first < end && !time_of_kind(&bins[end - 1], kind) && !(counted && bins[end - 1].count))
        end--;
    append_number(out, grid_edge(grid, 1) - grid->from_unix_ns);
    append_number(out, first);
    append_number(out, end - first);
    for (; first < end; first++) {
        append_number(out, time_of_kind(&bins[first], kind));
        append_number(out, counted ? bins[first].count : 0);
    }
}

/* A strip is of a site, so it goes under any one of the site's paths. */
static void write_strips(struct reducer *reducer)
{
    const struct profile *profile = reducer->profile;
    const struct profile_strip *strips = PROFILE_ITEMS(profile, strips, strip);
    struct grid grid = own_grid(&reducer->sum.life);
    struct map paths = {0};

    for (uint32_t path = 0; path < PROFILE_COUNT(profile, paths, path); path++)
        map_set(&paths, profile_path_at(profile, path)->site, path);
    for (size_t index = 0; index < PROFILE_COUNT(profile, strips, strip); index++)
        order_add(&reducer->order, strips[index].site, index);
    for (struct order_group group = {0}; order_next(&reducer->order, &group);) {
        memset(reducer->bins, 0, sizeof reducer->bins);
        for (size_t at = 0; at < group.count; at++)
            strip_add(&strips[group.items[at].index], &grid, reducer->bins);
        writer_record(&reducer->writer, CHUNK_BINS);
        put_numbers(&reducer->writer, (const uint64_t[]){SHARED_THREAD_NUMBER, map_get(&paths, group.items[0].key) + 1},
                    2);
        append_strip(&reducer->writer.record, &grid, reducer->bins, ANY_KIND);
    }
    reducer->writer.out->failed |= paths.failed;
    map_free(&paths);
}

static void write_shares(struct reducer *reducer)
{
    const struct profile_share *shares = PROFILE_ITEMS(reducer->profile, shares, share);
    struct map phases = {0};

    for (size_t index = 0; index < PROFILE_COUNT(reducer->profile, shares, share); index++) {
        uint64_t name = hash_text(shares[index].phase);

        if (map_get(&phases, name) == NO_INDEX)
            map_set(&phases, name, declare(reducer, &(struct profile_site){.recorded_name = shares[index].phase}));
        order_add(&reducer->order, pair_key(map_get(&phases, name) * 2 + !!shares[index].flags, shares[index].path),
                  index);
    }
    for (struct order_group group = {0}; order_next(&reducer->order, &group);) {
        struct profile_share sum = shares[group.items[0].index];

        for (size_t at = 1; at < group.count; at++)
            share_add(&sum, &shares[group.items[at].index]);
        writer_record(&reducer->writer, CHUNK_SHARES);
        put_numbers(&reducer->writer,
                    (const uint64_t[]){group.items[0].key >> 33, sum.path + 1, sum.flags, sum.count, sum.total_ns,
                                       sum.self_ns, sum.min_ns, sum.max_ns},
                    8);
    }
    reducer->writer.out->failed |= phases.failed;
    map_free(&phases);
}

static void write_teams(struct reducer *reducer)
{
    const struct profile_team *teams = PROFILE_ITEMS(reducer->profile, teams, team);

    for (size_t index = 0; index < PROFILE_COUNT(reducer->profile, teams, team); index++)
        order_add(&reducer->order, teams[index].path, index);
    for (struct order_group group = {0}; order_next(&reducer->order, &group);) {
        uint64_t fields[TEAM_FIELDS] = {0};

        for (size_t at = 0; at < group.count; at++)
            team_fields_add(fields, &teams[group.items[at].index]);
        writer_record(&reducer->writer, CHUNK_TEAMS);
        put_number(&reducer->writer, group.items[0].key + 1);
        put_numbers(&reducer->writer, fields, TEAM_CAUSED_NS + LESSER(fields[TEAM_MEMBERS], TEAM_NAMED_MEMBERS));
    }
}

static void write_ledgers(struct reducer *reducer)
{
    const struct profile *profile = reducer->profile;
    const struct profile_ledger *ledgers = PROFILE_ITEMS(profile, ledgers, ledger);

    for (size_t index = 0; index < PROFILE_COUNT(profile, ledgers, ledger); index++)
        order_add(&reducer->order, ledger_key(profile, &ledgers[index]), index);
    for (struct order_group group = {0}; order_next(&reducer->order, &group);) {
        const struct profile_ledger *first = &ledgers[group.items[0].index];
        uint32_t site = ledger_site(profile, first) ? declare(reducer, ledger_site(profile, first)) : 0;
        uint64_t fields[LEDGER_FIELDS] = {0};

        for (size_t at = 0; at < group.count; at++)
            ledger_add(fields, ledgers[group.items[at].index].fields);
        writer_record(&reducer->writer, CHUNK_LEDGERS);
        put_numbers(&reducer->writer, (const uint64_t[]){first->path + 1, site}, 2);
        put_numbers(&reducer->writer, fields, LEDGER_FIELDS);
    }
}

static void write_series(struct reducer *reducer, const struct profile_series *series)
{
    const struct profile_sample *samples = PROFILE_ITEMS(reducer->profile, samples, sample);
    size_t kept = LESSER(series->sample_count, SERIES_SAMPLES);
    const uint64_t numbers[] = {
        declare(reducer, &(struct profile_site){.recorded_name = series->name, .unit = series->unit}),
        series->type,
        series->count,
        since_start(reducer, series->last_unix_ns),
        double_bits(series->last),
        double_bits(series->least),
        double_bits(series->most),
        double_bits(series->sum),
        kept};

    writer_record(&reducer->writer, CHUNK_SERIES);
    put_numbers(&reducer->writer, numbers, COUNT_OF(numbers));
    for (size_t index = 0; index < kept; index++) {
        const struct profile_sample *sample = &samples[series->first_sample + index * series->sample_count / kept];

        put_numbers(&reducer->writer,
                    (const uint64_t[]){since_start(reducer, sample->unix_ns), double_bits(sample->value)}, 2);
    }
}

static void write_events(struct reducer *reducer)
{
    const struct profile *profile = reducer->profile;
    struct writer *writer = &reducer->writer;

    for (size_t index = 0; index < PROFILE_COUNT(profile, series, series); index++)
        write_series(reducer, &PROFILE_ITEMS(profile, series, series)[index]);
    for (size_t index = 0; index < PROFILE_COUNT(profile, labels, label); index++) {
        const struct profile_label *label = &PROFILE_ITEMS(profile, labels, label)[index];
        uint32_t site = declare(reducer, &(struct profile_site){.recorded_name = label->key});

        writer_record(writer, CHUNK_LABELS);
        put_numbers(writer, (const uint64_t[]){site, since_start(reducer, label->set_unix_ns)}, 2);
        put_text(writer, label->value);
    }
    for (size_t index = 0; index < PROFILE_COUNT(profile, notes, note); index++) {
        const struct profile_note *note = &PROFILE_ITEMS(profile, notes, note)[index];
        uint32_t site =
            note->name
                ? declare(reducer,
                          &(struct profile_site){.recorded_name = note->name, .file = note->file, .line = note->line})
                : 0;

        writer_record(writer, CHUNK_NOTES);
        put_numbers(writer, (const uint64_t[]){note->code, site, note->count}, 3);
    }
}

static void put_part(struct writer *writer, struct buffer *part)
{
    put_number(writer, part->length);
    buffer_append(&writer->record, part->bytes, part->length);
    writer->out->failed |= part->failed;
    part->length = 0;
}

static void write_rank(struct reducer *reducer, struct writer *writer, const struct profile_rank *rank)
{
    static const lapse_kind kinds[] = {LAPSE_GENERIC, LAPSE_COMMUNICATION, LAPSE_WAIT};
    struct grid grid = own_grid(&rank->life);
    struct buffer part = {0}, stakes = {0};
    struct life life = rank->life;

    life.command = "";
    writer_record(writer, CHUNK_RANKS);
    put_numbers(writer, (const uint64_t[]){rank->process_id, rank->rank}, 2);
    put_life(writer, &life);
    put_numbers(
        writer,
        (const uint64_t[]){rank->threads, rank->outside_ns, rank->communication_ns, rank->wait_ns, rank->setup_ns}, 5);
    rank_stakes(reducer->profile, rank, &stakes);
    for (size_t index = 0;
         index < BUFFER_COUNT(&stakes, struct profile_stake) && part.length < (size_t)CHUNK_MAX_BYTES / 4 * 3;
         index++) {
        const struct profile_stake *stake = &BUFFER_ITEMS(&stakes, struct profile_stake)[index];

        append_number(&part, site_hash(profile_site_at(reducer->profile, stake->site)));
        append_number(&part, stake->count);
        append_number(&part, stake->self_ns);
        append_number(&part, stake->total_ns - stake->self_ns);
    }
    put_part(writer, &part);
    memset(reducer->bins, 0, sizeof reducer->bins);
    rank_add_bins(reducer->profile, rank, &grid, reducer->bins);
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        append_number(&part, kinds[index]);
        append_strip(&part, &grid, reducer->bins, (int)kinds[index]);
    }
    put_part(writer, &part);
    writer->out->failed |= stakes.failed;
    buffer_free(&part);
    buffer_free(&stakes);
}

int profile_reduce(const struct profile *profile, struct buffer *sum, struct buffer *rows)
{
    struct reducer *reducer = calloc(1, sizeof *reducer);
    struct writer row_writer = {.out = rows};

    if (!reducer)
        return -ENOMEM;
    reducer->profile = profile;
    reducer->writer.out = sum;
    if (profile->processes.length > 0) {
        write_process(reducer);
        write_tree(reducer);
        write_nodes(reducer, &profile->nodes, CHUNK_NODES);
        write_nodes(reducer, &profile->periods, CHUNK_PERIODS);
        write_strips(reducer);
        write_shares(reducer);
        write_teams(reducer);
        write_ledgers(reducer);
        write_events(reducer);
        writer_record(&reducer->writer, CHUNK_DONE);
        put_number(&reducer->writer, reducer->sum.flags);
        writer_close(&reducer->writer);
    }
    for (size_t index = 0; index < PROFILE_COUNT(profile, ranks, rank); index++)
        write_rank(reducer, &row_writer, &PROFILE_ITEMS(profile, ranks, rank)[index]);
    writer_close(&row_writer);

    bool failed = sum->failed || rows->failed || reducer->order.failed;

    buffer_free(&reducer->order);
    free(reducer);
    return failed ? -ENOMEM : 0;
}
