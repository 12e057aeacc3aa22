/* Chooses one snapshot of each process from the images, and loads it. */
#include <stdlib.h>

#include "profile/energy_store.h"
#include "profile/loader.h"

struct snapshot {
    uint64_t id;
    struct profile_process process;
    uint32_t loaded_as; /* NO_INDEX if another snapshot of its process is better */
    bool whole;
};

struct piece {
    struct chunk chunk;
    uint32_t image, snapshot;
    uint32_t process; /* that its snapshot is loaded as */
};

struct survey {
    struct buffer snapshots, pieces;
    struct map current, best; /* snapshots by process id */
};

static struct snapshot *snapshot_at(const struct survey *survey, uint32_t index)
{
    return index < BUFFER_COUNT(&survey->snapshots, struct snapshot)
               ? BUFFER_ITEMS(&survey->snapshots, struct snapshot) + index
               : NULL;
}

static void load_run(struct loader *loader, uint64_t id, struct cursor *record)
{
    struct profile *profile = loader->profile;
    struct profile_run run = {.id = id, .life = take_life(record)};

    if (record->bad || map_get(&profile->run_ids, id) != NO_INDEX)
        return;
    map_set(&profile->run_ids, id, (uint32_t)PROFILE_COUNT(profile, runs, run));
    buffer_append(&profile->runs, &run, sizeof run);
    for (uint64_t left = take_number(record); left > 0 && !record->bad; left--)
        loader_add_note(loader,
                        (struct profile_note){.code = NOTE_TEXT, .name = take_text(record), .file = "", .count = 1});
}

static void begin_snapshot(struct survey *survey, uint64_t id, struct cursor *record)
{
    struct snapshot snapshot = {.id = id, .loaded_as = NO_INDEX, .process.life = take_life(record)};
    struct profile_process *process = &snapshot.process;

    process->run_id = take_number(record);
    process->program = take_text(record);
    process->clock_source = take_small(record, UINT32_MAX);
    process->clock_mode = take_small(record, UINT32_MAX);
    process->tick_fs = take_number(record);
    process->ordered_cost_ps = take_small(record, UINT32_MAX);
    process->fast_cost_ps = take_small(record, UINT32_MAX);
    process->dropped = take_number(record);
    process->paused = take_number(record) != 0;
    process->paused_ns = take_number(record);
    process->reset_ns = take_number(record);
    process->switched = take_text(record);
    process->rank = take_small(record, UINT32_MAX) - 1;
    process->ranks = take_small(record, UINT32_MAX);
    process->job_id = take_number(record);
    process->clock_error_ns = take_number(record);
    process->stands_for = take_number(record);
    if (record->next < record->end) {
        process->budget_ppm = take_small(record, WHOLE_PPM + 1);
        process->counted_cost_ps = take_small(record, UINT32_MAX);
        process->sample_cost_ps = take_small(record, UINT32_MAX);
    }
    process->id = id;
    if (record->bad)
        return;
    map_set(&survey->current, id, (uint32_t)BUFFER_COUNT(&survey->snapshots, struct snapshot));
    buffer_append(&survey->snapshots, &snapshot, sizeof snapshot);
}

/* Returns false if the chunk makes no sense. */
static bool survey_chunk(struct loader *loader, struct survey *survey, uint32_t image, struct chunk *chunk)
{
    struct piece piece = {.chunk = *chunk, .image = image, .snapshot = map_get(&survey->current, chunk->id)};
    struct snapshot *snapshot = snapshot_at(survey, piece.snapshot);
    struct cursor record;

    if (chunk->type == CHUNK_TRACE || chunk->type == CHUNK_RANKS || chunk->type == CHUNK_ENERGY) {
        bool sound = true;

        for (; take_record(&chunk->records, &record); sound &= !record.bad)
            (chunk->type == CHUNK_TRACE   ? count_trace
             : chunk->type == CHUNK_RANKS ? load_rank
                                          : load_energy)(loader, chunk->id, &record);
        return sound && !chunk->records.bad;
    }
    if (chunk->type != CHUNK_RUN && chunk->type != CHUNK_PROCESS && chunk->type != CHUNK_DONE) {
        if (snapshot && !snapshot->whole)
            buffer_append(&survey->pieces, &piece, sizeof piece);
        return true;
    }
    if (!take_record(&chunk->records, &record))
        return false;
    if (chunk->type == CHUNK_RUN) {
        load_run(loader, chunk->id, &record);
    } else if (chunk->type == CHUNK_PROCESS) {
        begin_snapshot(survey, chunk->id, &record);
    } else if (snapshot && !snapshot->whole) {
        snapshot->process.flags = take_small(&record, UINT32_MAX);
        snapshot->whole = true;
    }
    return !record.bad;
}

static void survey_image(struct loader *loader, struct survey *survey, uint32_t index)
{
    struct profile_image *image = &PROFILE_ITEMS(loader->profile, images, image)[index];
    struct reader reader;
    struct chunk chunk;

    reader_open(&reader, image->bytes.bytes, image->bytes.length);
    reader.mapped = image->mapped;
    while (reader_next(&reader, &chunk))
        if (!survey_chunk(loader, survey, index, &chunk))
            reader_mark_damaged(&reader, chunk.offset);
    image->health = reader.health;
}

static int by_start(const void *left, const void *right)
{
    const struct snapshot *a = *(struct snapshot *const *)left, *b = *(struct snapshot *const *)right;
    uint64_t a_ns = a->process.life.start_unix_ns, b_ns = b->process.life.start_unix_ns;

    return a_ns != b_ns ? ORDER_OF(a_ns, b_ns) : ORDER_OF(a->id, b->id);
}

/* A whole snapshot beats a cut one, and a later beats an earlier. A process that is part of a sum is not added again.
 */
static void choose_snapshots(struct profile *profile, struct survey *survey, const struct map *summed)
{
    struct buffer chosen = {0};
    struct snapshot *snapshot;

    for (uint32_t index = 0; (snapshot = snapshot_at(survey, index)); index++) {
        const struct snapshot *best = snapshot_at(survey, map_get(&survey->best, snapshot->id));

        if (!best || snapshot->whole > best->whole ||
            (snapshot->whole == best->whole && snapshot->process.life.wall_ns >= best->process.life.wall_ns))
            map_set(&survey->best, snapshot->id, index);
    }
    for (uint32_t index = 0; (snapshot = snapshot_at(survey, index)); index++)
        if (map_get(&survey->best, snapshot->id) == index && map_get(summed, snapshot->id) == NO_INDEX)
            buffer_append(&chosen, &snapshot, sizeof(struct snapshot *));
    buffer_sort(&chosen, sizeof(struct snapshot *), by_start);
    for (uint32_t index = 0; index < BUFFER_COUNT(&chosen, struct snapshot *); index++) {
        snapshot = BUFFER_ITEMS(&chosen, struct snapshot *)[index];
        snapshot->loaded_as = index;
        map_set(&profile->process_ids, snapshot->id, index);
        buffer_append(&profile->processes, &snapshot->process, sizeof snapshot->process);
    }
    profile->processes.failed |= chosen.failed;
    buffer_free(&chosen);
}

static int by_process_then_place(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;

    if (a->process != b->process)
        return ORDER_OF(a->process, b->process);
    return a->image != b->image ? ORDER_OF(a->image, b->image) : ORDER_OF(a->chunk.offset, b->chunk.offset);
}

/* So that a report does not depend on the order in which files were joined. */
static void order_pieces(struct survey *survey)
{
    for (size_t index = 0; index < BUFFER_COUNT(&survey->pieces, struct piece); index++) {
        struct piece *piece = &BUFFER_ITEMS(&survey->pieces, struct piece)[index];

        piece->process = BUFFER_ITEMS(&survey->snapshots, struct snapshot)[piece->snapshot].loaded_as;
    }
    buffer_sort(&survey->pieces, sizeof(struct piece), by_process_then_place);
}

static void load_piece(struct loader *loader, struct piece *piece)
{
    static const struct {
        enum chunk_type type;
        void (*load)(struct loader *loader, struct cursor *record);
    } readers[] = {{CHUNK_SITES, load_site},   {CHUNK_PATHS, load_path},       {CHUNK_THREADS, load_thread},
                   {CHUNK_NODES, load_node},   {CHUNK_SERIES, load_series},    {CHUNK_LABELS, load_label},
                   {CHUNK_NOTES, load_note},   {CHUNK_PERIODS, load_period},   {CHUNK_MISSES, load_incident},
                   {CHUNK_RINGS, load_ring},   {CHUNK_KEPT, load_kept_counts}, {CHUNK_BINS, load_strip},
                   {CHUNK_SHARES, load_share}, {CHUNK_TEAMS, load_team},       {CHUNK_LEDGERS, load_ledger}};
    struct file_health *health = &PROFILE_ITEMS(loader->profile, images, image)[piece->image].health;
    struct cursor record;
    bool bad = false;

    for (size_t index = 0; index < COUNT_OF(readers); index++) {
        while (readers[index].type == piece->chunk.type && take_record(&piece->chunk.records, &record)) {
            readers[index].load(loader, &record);
            bad |= record.bad;
        }
    }
    if ((bad || piece->chunk.records.bad) && health->verdict < FILE_DAMAGED)
        *health = (struct file_health){.verdict = FILE_DAMAGED, .offset = piece->chunk.offset};
}

static int by_thread_then_path(const void *left, const void *right)
{
    const struct profile_node *a = left, *b = right;

    return ORDER_OF(pair_key(a->thread, a->path), pair_key(b->thread, b->path));
}

static int by_thread_then_site(const void *left, const void *right)
{
    const struct profile_strip *a = left, *b = right;

    return ORDER_OF(pair_key(a->thread, a->site), pair_key(b->thread, b->site));
}

static int by_series_then_time(const void *left, const void *right)
{
    const struct profile_sample *a = left, *b = right;

    return a->series != b->series ? ORDER_OF(a->series, b->series) : ORDER_OF(a->unix_ns, b->unix_ns);
}

static int worst_first(const void *left, const void *right)
{
    const struct profile_incident *a = left, *b = right;
    int by_ratio = ORDER_OF((uint128)b->duration_ns * a->deadline_ns, (uint128)a->duration_ns * b->deadline_ns);

    if (!a->reason != !b->reason)
        return a->reason ? 1 : -1;
    return by_ratio ? by_ratio : ORDER_OF(a->end_unix_ns, b->end_unix_ns);
}

static void group_by_owner(struct profile *profile)
{
    buffer_sort(&profile->incidents, sizeof(struct profile_incident), worst_first);
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, rings, ring); index++)
        if (PROFILE_ITEMS(profile, rings, ring)[index].serial == 0)
            PROFILE_ITEMS(profile, threads, thread)
    [PROFILE_ITEMS(profile, rings, ring)[index].thread].latest_ring = index;
    buffer_sort(&profile->nodes, sizeof(struct profile_node), by_thread_then_path);
    for (size_t index = PROFILE_COUNT(profile, nodes, node); index-- > 0;) {
        struct profile_thread *thread =
            &PROFILE_ITEMS(profile, threads, thread)[PROFILE_ITEMS(profile, nodes, node)[index].thread];

        thread->first_node = index;
        thread->node_count++;
    }
    for (size_t index = PROFILE_COUNT(profile, threads, thread); index-- > 0;) {
        struct profile_process *process =
            &PROFILE_ITEMS(profile, processes, process)[profile_thread_at(profile, (uint32_t)index)->process];

        process->first_thread = index;
        process->thread_count++;
    }
    buffer_sort(&profile->strips, sizeof(struct profile_strip), by_thread_then_site);
    for (size_t index = PROFILE_COUNT(profile, strips, strip); index-- > 0;) {
        struct profile_thread *thread =
            &PROFILE_ITEMS(profile, threads, thread)[PROFILE_ITEMS(profile, strips, strip)[index].thread];

        thread->first_strip = index;
        thread->strip_count++;
    }
    buffer_sort(&profile->samples, sizeof(struct profile_sample), by_series_then_time);
    for (size_t index = PROFILE_COUNT(profile, samples, sample); index-- > 0;) {
        struct profile_series *series =
            &PROFILE_ITEMS(profile, series, series)[PROFILE_ITEMS(profile, samples, sample)[index].series];

        series->first_sample = index;
        series->sample_count++;
    }
}

int profile_load(struct profile *profile)
{
    struct loader loader = {.profile = profile};
    struct survey survey = {0};
    struct map *maps[] = {&loader.paths, &loader.ranks,   &loader.series, &loader.labels,
                          &loader.notes, &survey.current, &survey.best};
    struct buffer *buffers[] = {&survey.snapshots, &survey.pieces};

    for (uint32_t index = 0; index < PROFILE_COUNT(profile, images, image); index++)
        survey_image(&loader, &survey, index);
    choose_snapshots(profile, &survey, &loader.ranks);
    order_pieces(&survey);
    for (size_t index = 0; index < BUFFER_COUNT(&survey.pieces, struct piece) && !profile_lacks_memory(profile);
         index++) {
        struct piece *piece = &BUFFER_ITEMS(&survey.pieces, struct piece)[index];

        loader.process = piece->process;
        if (loader.process != NO_INDEX)
            load_piece(&loader, piece);
    }
    energy_finish_loading(&loader);

    bool failed = profile_lacks_memory(profile);

    if (!failed) {
        group_by_owner(profile);
        loader_gather_ranks(&loader);
        failed = profile_lacks_memory(profile);
    }
    for (size_t index = 0; index < COUNT_OF(maps); index++) {
        failed |= maps[index]->failed;
        map_free(maps[index]);
    }
    for (size_t index = 0; index < COUNT_OF(buffers); index++) {
        failed |= buffers[index]->failed;
        buffer_free(buffers[index]);
    }
    return failed ? -ENOMEM : 0;
}

void *intern(struct map *map, struct buffer *array, const void *item, size_t item_bytes, uint64_t hash,
             bool (*same)(const void *a, const void *b), bool *added)
{
    *added = false;
    for (uint32_t index; (index = map_get(map, hash)) != NO_INDEX; hash++)
        if (same(array->bytes + index * item_bytes, item))
            return array->bytes + index * item_bytes;
    buffer_append(array, item, item_bytes);
    if (array->failed)
        return NULL;
    *added = true;
    map_set(map, hash, (uint32_t)(array->length / item_bytes - 1));
    return array->bytes + array->length - item_bytes;
}
