#include "energy/accounts.h"

#include "profile/energy_store.h"

/* The intervals at a span's two ends are mixed with its neighbours. At this length, that moves its power by about 7% of
 * the way to theirs. */
#define LEAST_READINGS 5

struct entry {
    enum energy_record sort;
    bool gap;
    uint64_t key;
    uint128 count, total_ns, work;
    double microjoules[PARTS];
};

static struct entry *entry_for(struct accounts *accounts, enum energy_record sort, uint64_t key)
{
    uint32_t index = map_get(&accounts->keys, key + sort);

    if (index != NO_INDEX)
        return &BUFFER_ITEMS(&accounts->entries, struct entry)[index];

    struct entry *entry = buffer_grow(&accounts->entries, sizeof *entry);

    if (entry) {
        *entry = (struct entry){.sort = sort, .key = key};
        map_set(&accounts->keys, key + sort, (uint32_t)BUFFER_COUNT(&accounts->entries, struct entry) - 1);
    }
    return entry;
}

static void add_entry(struct accounts *accounts, const struct entry *part)
{
    struct entry *entry = entry_for(accounts, part->sort, part->key);

    if (!entry)
        return;
    entry->gap |= part->gap;
    entry->count += part->count;
    entry->total_ns += part->total_ns;
    entry->work += part->work;
    for (size_t index = 0; index < PARTS; index++)
        entry->microjoules[index] += part->microjoules[index];
}

/* An async span gets its energy when it ends, so one that is open adds no time either. */
static void add_times(struct accounts *accounts, const struct profile *profile, const uint64_t *keys)
{
    for (size_t index = 0; index < PROFILE_COUNT(profile, nodes, node); index++) {
        const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[index];
        bool async = node->flags & NODE_ASYNC;

        if (!async || node->sums.count > 0)
            add_entry(accounts, &(struct entry){.sort = async ? ENERGY_ASYNC : ENERGY_NESTED,
                                                .key = keys[node->path],
                                                .count = (uint128)node->sums.count + (async ? 0 : node->sums.open),
                                                .total_ns = node->sums.total_ns + (async ? 0 : node->sums.open_ns),
                                                .work = node->sums.work});
    }
    for (size_t index = 0; index < PROFILE_COUNT(profile, series, series); index++) {
        const struct profile_series *series = &PROFILE_ITEMS(profile, series, series)[index];

        if (series->type == SERIES_PHASE)
            add_entry(accounts, &(struct entry){.sort = ENERGY_PHASE,
                                                .key = hash_text(series->name),
                                                .count = series->count,
                                                .total_ns = phase_length_ns(series->sum)});
    }
}

static void add_claims(struct accounts *accounts, const struct watch *watch, const struct profile *profile,
                       const uint64_t *keys)
{
    for (size_t index = 0; index < BUFFER_COUNT(&watch->claims, struct claim); index++) {
        const struct claim *claim = &BUFFER_ITEMS(&watch->claims, struct claim)[index];
        const struct profile_site *phase =
            claim->sort == ENERGY_PHASE ? profile_local_site(profile, 0, claim->id) : NULL;
        uint32_t path = claim->sort == ENERGY_PHASE ? NO_INDEX : map_get(&profile->path_ids, pair_key(0, claim->id));

        if ((phase || path != NO_INDEX) && claim->time_ns > 0)
            add_entry(accounts, &(struct entry){.sort = claim->sort,
                                                .gap = claim->gap,
                                                .key = phase ? hash_text(phase->name) : keys[path],
                                                .microjoules = {claim->microjoules[0], claim->microjoules[1]}});
    }
}

void accounts_add(struct accounts *accounts, const struct watch *watch)
{
    struct profile profile = {0};
    struct buffer image = {0}, keys = {0};

    image_begin(&image, watch->file.name.run_id);

    int error = seal_figures(&image, watch->file);

    image_end(&image);
    profile_add_image(&profile, &image, "");
    error = error ? error : profile_load(&profile);
    if (!error)
        energy_path_keys(&profile, &keys);
    if (error || keys.failed || watch->claims.failed || watch->nodes.failed) {
        accounts->unread++;
    } else {
        add_times(accounts, &profile, BUFFER_ITEMS(&keys, uint64_t));
        add_claims(accounts, watch, &profile, BUFFER_ITEMS(&keys, uint64_t));
    }
    profile_free(&profile);
    buffer_free(&keys);
}

void accounts_copy(struct accounts *to, const struct accounts *from)
{
    *to = (struct accounts){.unread = from->unread, .entries.failed = from->entries.failed};
    for (size_t index = 0; index < BUFFER_COUNT(&from->entries, struct entry); index++)
        add_entry(to, &BUFFER_ITEMS(&from->entries, struct entry)[index]);
}

void accounts_write(const struct accounts *accounts, struct writer *writer, const struct sampler *sampler)
{
    uint64_t resolution_ns = sampler_resolution_ns(sampler);
    /* Async spans are laid against the curve, which is coarser in a long run. */
    uint64_t step_ns = sampler->read_ns / GREATER(track_curve(&sampler->totals[PART_CPU]).count - 1, 1);

    for (size_t index = 0; index < BUFFER_COUNT(&accounts->entries, struct entry); index++) {
        const struct entry *entry = &BUFFER_ITEMS(&accounts->entries, struct entry)[index];
        uint64_t least_ns = LEAST_READINGS * GREATER(resolution_ns, entry->sort == ENERGY_ASYNC ? step_ns : 0);
        bool too_short = entry->total_ns / GREATER(entry->count, 1) < least_ns;
        const uint64_t fields[] = {entry->sort, entry->key,
                                   (too_short ? ACCOUNT_TOO_SHORT : 0U) | (entry->gap ? ACCOUNT_GAP : 0U),
                                   narrow_or_max(entry->total_ns), narrow_or_max(entry->work)};

        writer_record(writer, CHUNK_ENERGY);
        put_numbers(writer, fields, COUNT_OF(fields));
        for (size_t part = 0; part < PARTS; part++)
            put_number(writer, (uint64_t)LESSER(entry->microjoules[part] + 0.5, 0x1p63));
    }
}

void accounts_free(struct accounts *accounts)
{
    buffer_free(&accounts->entries);
    map_free(&accounts->keys);
}
