/* Reads the records of sites, paths, threads and nodes. */
#include "profile/demangle.h"
#include "profile/loader.h"
#include "segment/histogram.h"
#include "text/hash.h"

uint32_t take_known(const struct loader *loader, const struct map *ids, struct cursor *record)
{
    uint32_t index = map_get(ids, pair_key(loader->process, take_small(record, UINT32_MAX)));

    record->bad |= index == NO_INDEX;
    return index;
}

const struct profile_site *take_site(const struct loader *loader, struct cursor *record)
{
    uint32_t index = take_known(loader, &loader->profile->site_ids, record);

    return record->bad ? NULL : &BUFFER_ITEMS(&loader->profile->local_sites, struct profile_site)[index];
}

/* Appends an item, and files it under the process's own id for it. */
static void declare(const struct loader *loader, struct map *ids, uint32_t id, struct buffer *array, const void *item,
                    size_t item_bytes)
{
    buffer_append(array, item, item_bytes);
    if (!array->failed)
        map_set(ids, pair_key(loader->process, id), (uint32_t)(array->length / item_bytes - 1));
}

void load_site(struct loader *loader, struct cursor *record)
{
    struct profile_site site;
    uint32_t id = take_small(record, UINT32_MAX);
    uint64_t kind = take_number(record);

    site.kind = kind <= LAPSE_WAIT ? (lapse_kind)kind : LAPSE_GENERIC;
    site.flags = take_small(record, UINT32_MAX);
    site.line = take_small(record, UINT32_MAX);
    site.deadline_ns = take_number(record);
    site.name = site.recorded_name = take_text(record);
    site.file = take_text(record);
    site.unit = take_text(record);
    site.category = take_text(record);
    if (!record->bad)
        declare(loader, &loader->profile->site_ids, id, &loader->profile->local_sites, &site, sizeof site);
}

static bool same_site(const void *left, const void *right)
{
    const struct profile_site *a = left, *b = right;

    return a->kind == b->kind && strcmp(a->recorded_name, b->recorded_name) == 0 &&
           strcmp(a->category, b->category) == 0;
}

static uint32_t join_site(struct loader *loader, const struct profile_site *local)
{
    struct profile *profile = loader->profile;
    bool added;
    struct profile_site *site =
        intern(&profile->site_hashes, &profile->sites, local, sizeof *site, site_hash(local), same_site, &added);

    if (!site)
        return NO_INDEX;

    char *demangled = added && site->flags & LAPSE_MANGLED ? demangle(site->recorded_name) : NULL;

    site->name = demangled ? demangled : site->name;
    site->flags |= local->flags & LAPSE_KEEP;
    site->unit = site->unit[0] ? site->unit : local->unit;
    site->deadline_ns = site->deadline_ns ? site->deadline_ns : local->deadline_ns;
    if (!site->file[0]) {
        site->file = local->file;
        site->line = local->line;
    }
    return (uint32_t)(site - PROFILE_ITEMS(profile, sites, site));
}

void load_path(struct loader *loader, struct cursor *record)
{
    struct profile *profile = loader->profile;
    uint32_t id = take_small(record, UINT32_MAX), parent_id = take_small(record, UINT32_MAX);
    const struct profile_site *local = take_site(loader, record);
    struct profile_path path = {.parent = map_get(&loader->profile->path_ids, pair_key(loader->process, parent_id)),
                                .depth = 1};

    if (path.parent != NO_INDEX)
        path.depth = profile_path_at(profile, path.parent)->depth + 1;
    record->bad |= id == 0 || (parent_id != 0 && path.parent == NO_INDEX) || path.depth > LAPSE_MAX_DEPTH + 1;
    path.site = record->bad ? NO_INDEX : join_site(loader, local);
    if (path.site == NO_INDEX)
        return;

    uint32_t index = map_get(&loader->paths, pair_key(path.parent, path.site));

    if (index == NO_INDEX) {
        index = (uint32_t)PROFILE_COUNT(profile, paths, path);
        buffer_append(&profile->paths, &path, sizeof path);
        if (profile->paths.failed)
            return;
        map_set(&loader->paths, pair_key(path.parent, path.site), index);
    }
    map_set(&loader->profile->path_ids, pair_key(loader->process, id), index);
}

void load_thread(struct loader *loader, struct cursor *record)
{
    struct profile *profile = loader->profile;
    struct profile_thread thread = {
        .process = loader->process, .first_frame = PROFILE_COUNT(profile, frames, frame), .latest_ring = NO_INDEX};
    uint32_t number = take_small(record, UINT32_MAX);

    thread.thread_id = take_small(record, UINT32_MAX);
    thread.name = take_text(record);
    thread.threads = take_number(record);
    thread.start_ns = take_number(record);
    thread.end_ns = take_number(record);
    thread.frame_count = take_small(record, LAPSE_MAX_DEPTH + 2);
    for (size_t index = 0; index < thread.frame_count && !record->bad; index++) {
        struct profile_frame frame = {.path = take_known(loader, &loader->profile->path_ids, record)};

        frame.open_ns = take_number(record);
        buffer_append(&profile->frames, &frame, sizeof frame);
    }
    if (!record->bad)
        declare(loader, &loader->profile->thread_ids, number, &profile->threads, &thread, sizeof thread);
}

static void check_histogram(struct cursor *record)
{
    uint64_t bucket = 0;

    for (uint32_t left = take_small(record, HISTOGRAM_BUCKETS + 1); left > 0 && !record->bad; left--) {
        bucket += take_small(record, HISTOGRAM_BUCKETS - bucket);
        take_number(record);
    }
}

static struct skipped_runs take_estimate(struct cursor *record, const struct sums *sums)
{
    struct skipped_runs estimate = {0};

    if (record->next == record->end)
        return estimate;
    estimate.runs = take_number(record);
    estimate.samples = take_number(record);
    estimate.ns = take_wide(record);
    estimate.below_ns = take_wide(record);
    estimate.above_ns = take_wide(record);
    record->bad |= estimate.runs > sums->count - sums->timed || estimate.samples > sums->timed ||
                   estimate.ns > sums->total_ns || estimate.below_ns > estimate.ns;
    return estimate;
}

static void take_node(struct loader *loader, struct cursor *record, struct buffer *nodes)
{
    struct profile_node node;
    struct sums *sums = &node.sums;

    node.thread = take_known(loader, &loader->profile->thread_ids, record);
    node.path = take_known(loader, &loader->profile->path_ids, record);
    node.flags = take_small(record, UINT32_MAX);
    sums->count = take_number(record);
    sums->timed = take_number(record);
    sums->fast_runs = take_number(record);
    sums->missed = take_number(record);
    sums->total_ns = take_wide(record);
    sums->self_ns = take_wide(record);
    sums->squares = take_wide(record);
    sums->min_ns = take_number(record);
    sums->max_ns = take_number(record);
    sums->max_unix_ns = take_time(loader, record);
    sums->work = take_wide(record);
    sums->open = take_number(record);
    sums->open_ns = take_wide(record);
    sums->open_self_ns = take_wide(record);
    node.histogram = *record;
    check_histogram(record);
    sums->estimate = take_estimate(record, sums);
    record->bad |= sums->fast_runs > sums->timed || sums->timed > sums->count || sums->min_ns > sums->max_ns;
    if (!record->bad)
        buffer_append(nodes, &node, sizeof node);
}

void load_node(struct loader *loader, struct cursor *record)
{
    take_node(loader, record, &loader->profile->nodes);
}

void load_period(struct loader *loader, struct cursor *record)
{
    take_node(loader, record, &loader->profile->periods);
}
