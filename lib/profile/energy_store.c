#include "profile/energy_store.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "profile/loader.h"

/* Over all gauges of power, so that a job of many hosts still has a report of a useful size. */
#define MOST_GAUGE_SAMPLES 200000

const struct energy_recording *energy_recording_of(const struct profile *profile, uint64_t run_id)
{
    uint32_t index = profile->energy ? map_get(&profile->energy->runs, run_id) : NO_INDEX;

    return index == NO_INDEX ? NULL : &ENERGY_ITEMS(profile->energy, recordings, recording)[index];
}

void energy_path_keys(const struct profile *profile, struct buffer *keys)
{
    uint64_t *items = buffer_grow(keys, PROFILE_COUNT(profile, paths, path) * sizeof *items);

    for (uint32_t index = 0; items && index < PROFILE_COUNT(profile, paths, path); index++) {
        const struct profile_path *path = profile_path_at(profile, index);

        items[index] = hash_mix(path->parent == NO_INDEX ? 0 : hash_mix(items[path->parent], 1),
                                site_hash(profile_site_at(profile, path->site)));
    }
}

static uint64_t take_sum(struct cursor *record, uint64_t so_far)
{
    record->bad |= __builtin_add_overflow(so_far, take_number(record), &so_far);
    return so_far;
}

static void load_recording(struct energy_store *store, uint64_t chunk_id, struct cursor *record)
{
    struct energy_recording recording = {.run_id = take_number(record),
                                         .first_piece = ENERGY_COUNT(store, pieces, sensor),
                                         .first_account = ENERGY_COUNT(store, accounts, account)};

    recording.start_unix_ns = take_number(record);
    recording.end_unix_ns = take_sum(record, recording.start_unix_ns);
    recording.resolution_ns = take_number(record);
    recording.of_rank = take_number(record) != 0;
    recording.host = take_text(record);
    record->bad |= !take_record(record, &recording.notes);
    store->chunk_id = 0;
    if (record->bad)
        return;

    uint32_t index = map_get(&store->runs, recording.run_id);
    struct energy_recording *rival = index == NO_INDEX ? NULL : &ENERGY_ITEMS(store, recordings, recording)[index];

    if (rival && rival->end_unix_ns - rival->start_unix_ns >= recording.end_unix_ns - recording.start_unix_ns)
        return;
    buffer_append(&store->recordings, &recording, sizeof recording);
    if (store->recordings.failed)
        return;
    if (rival)
        ENERGY_ITEMS(store, recordings, recording)[index].replaced = true;
    map_set(&store->runs, recording.run_id, (uint32_t)ENERGY_COUNT(store, recordings, recording) - 1);
    store->chunk_id = chunk_id;
}

static void load_piece(struct energy_store *store, struct energy_recording *recording, struct cursor *record)
{
    struct energy_sensor piece = {.host = recording->host,
                                  .start_unix_ns = recording->start_unix_ns,
                                  .recording = (uint32_t)(recording - ENERGY_ITEMS(store, recordings, recording)),
                                  .first_point = ENERGY_COUNT(store, piece_points, point)};
    struct energy_point point = {.at_ns = recording->start_unix_ns};
    uint64_t domain = take_number(record), source = take_number(record);

    piece.domain = domain < DOMAINS ? (enum energy_domain)domain : DOMAIN_OTHER;
    piece.source = source < SOURCES ? (enum energy_source)source : SOURCE_POWER;
    piece.flags = take_small(record, UINT32_MAX);
    piece.device = take_small(record, UINT32_MAX);
    piece.name = take_text(record);
    piece.id = take_text(record);
    piece.model = take_text(record);
    piece.least_watts = bits_double(take_number(record));
    piece.most_watts = bits_double(take_number(record));
    buffer_append(&store->piece_points, &point, sizeof point);
    for (uint64_t left = take_number(record); left > 0 && !record->bad; left--) {
        uint64_t at_ns = take_sum(record, point.at_ns);

        point.microjoules = take_sum(record, point.microjoules);
        point.measured_ns += subtract_or_zero(at_ns - point.at_ns, take_number(record));
        point.at_ns = at_ns;
        buffer_append(&store->piece_points, &point, sizeof point);
    }
    piece.point_count = ENERGY_COUNT(store, piece_points, point) - piece.first_point;
    record->bad |= point.at_ns != recording->end_unix_ns || !isfinite(piece.least_watts) || !isfinite(piece.most_watts);
    if (!record->bad) {
        buffer_append(&store->pieces, &piece, sizeof piece);
        recording->piece_count++;
    }
}

static void load_account(struct energy_store *store, struct energy_recording *recording, enum energy_record sort,
                         struct cursor *record)
{
    struct energy_account account = {.sort = sort, .key = take_number(record)};

    account.flags = take_small(record, UINT32_MAX);
    account.total_ns = take_number(record);
    account.work = take_number(record);
    for (size_t part = 0; part < PARTS; part++)
        account.microjoules[part] = take_number(record);
    if (!record->bad) {
        buffer_append(&store->accounts, &account, sizeof account);
        recording->account_count++;
    }
}

void load_energy(struct loader *loader, uint64_t chunk_id, struct cursor *record)
{
    struct profile *profile = loader->profile;
    uint64_t sort = take_number(record);

    if (!profile->energy && sort == ENERGY_RECORDING) {
        profile->energy = calloc(1, sizeof *profile->energy);
        profile->series.failed |= !profile->energy;
    }
    struct energy_store *store = profile->energy;

    if (store && sort == ENERGY_RECORDING)
        load_recording(store, chunk_id, record);
    if (!store || store->chunk_id == 0 || store->chunk_id != chunk_id)
        return;

    struct energy_recording *last =
        &ENERGY_ITEMS(store, recordings, recording)[ENERGY_COUNT(store, recordings, recording) - 1];

    if (sort == ENERGY_SENSOR)
        load_piece(store, last, record);
    else if (sort >= ENERGY_NESTED && sort <= ENERGY_PHASE)
        load_account(store, last, (enum energy_record)sort, record);
}

static const char *name_gauge(struct energy_store *store, const struct energy_sensor *sensor)
{
    char name[256];

    snprintf(name, sizeof name, "power of %.100s%s%.100s", sensor->name, store->has_several_hosts ? " on " : "",
             store->has_several_hosts ? sensor->host : "");

    char *kept = pool_take(&store->names, strlen(name) + 1);

    return kept ? strcpy(kept, name) : NULL;
}

static void add_gauge(struct profile *profile, struct energy_sensor *sensor, uint32_t process, size_t stride)
{
    struct energy_curve curve = sensor_curve(profile->energy, sensor);
    struct profile_series series = {.name = name_gauge(profile->energy, sensor),
                                    .unit = "W",
                                    .type = SERIES_GAUGE,
                                    .least = sensor->least_watts,
                                    .most = sensor->most_watts};

    for (size_t from = 0; from + 1 < curve.count; from += stride) {
        struct energy_point to = curve.points[LESSER(from + stride, curve.count - 1)];

        if (to.measured_ns <= curve.points[from].measured_ns)
            continue;
        series.count++;
        series.last_unix_ns = to.at_ns;
        series.last = watts_between(curve.points[from], to);
        series.least = LESSER(series.least, series.last);
        series.most = GREATER(series.most, series.last);
        buffer_append(
            &profile->samples,
            &(struct profile_sample){(uint32_t)PROFILE_COUNT(profile, series, series), process, to.at_ns, series.last},
            sizeof(struct profile_sample));
    }
    /* So that the gauge's mean is the one over time. */
    series.sum = watts_between(curve.points[0], curve_end(curve)) * (double)series.count;
    sensor->gauge = series.name;
    profile->series.failed |= !series.name;
    buffer_append(&profile->series, &series, sizeof series);
}

/* A gauge belongs to a process: the first of its host, or else the first of all. */
static void add_gauges(struct profile *profile)
{
    struct energy_store *store = profile->energy;
    uint32_t processes = (uint32_t)PROFILE_COUNT(profile, processes, process);
    struct map hosts = {0};

    for (uint32_t index = processes; index-- > 0;)
        map_set(&hosts, hash_text(profile_process_at(profile, index)->life.host), index);
    for (size_t index = 0; index < ENERGY_COUNT(store, sensors, sensor); index++) {
        struct energy_sensor *sensor = &ENERGY_ITEMS(store, sensors, sensor)[index];
        uint32_t process = map_get(&hosts, hash_text(sensor->host));

        if (curve_end(sensor_curve(store, sensor)).measured_ns > 0)
            add_gauge(profile, sensor, process == NO_INDEX && processes > 0 ? 0 : process,
                      ENERGY_COUNT(store, points, point) / MOST_GAUGE_SAMPLES + 1);
    }
    profile->series.failed |= hosts.failed;
    map_free(&hosts);
}

void energy_finish_loading(struct loader *loader)
{
    struct energy_store *store = loader->profile->energy;

    if (!store)
        return;
    if (store->recordings.failed || store->pieces.failed || store->piece_points.failed || store->accounts.failed ||
        store->runs.failed || !energy_join_pieces(store)) {
        loader->profile->series.failed = true;
        return;
    }
    for (size_t index = 0; index < ENERGY_COUNT(store, recordings, recording); index++) {
        const struct energy_recording *recording = &ENERGY_ITEMS(store, recordings, recording)[index];

        store->has_several_hosts |= strcmp(recording->host, ENERGY_ITEMS(store, recordings, recording)->host) != 0;
        for (struct cursor notes = recording->notes; !recording->replaced && notes.next < notes.end && !notes.bad;)
            loader_add_note(
                loader, (struct profile_note){.code = NOTE_TEXT, .name = take_text(&notes), .file = "", .count = 1});
    }
    add_gauges(loader->profile);
}

void energy_store_free(struct energy_store *store)
{
    if (!store)
        return;

    struct buffer *arrays[] = {&store->recordings, &store->sensors, &store->accounts,
                               &store->pieces,     &store->points,  &store->piece_points};

    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        buffer_free(arrays[index]);
    map_free(&store->runs);
    pool_release(&store->names);
    free(store);
}
