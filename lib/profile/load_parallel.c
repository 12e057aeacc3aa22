/* Reads the records of bins, phases, teams, ledgers and ranks. */
#include "profile/bins.h"
#include "profile/loader.h"
#include "profile/ranks.h"

void load_strip(struct loader *loader, struct cursor *record)
{
    struct profile *profile = loader->profile;
    uint32_t thread = take_known(loader, &profile->thread_ids, record),
             path = take_known(loader, &profile->path_ids, record);
    struct profile_strip strip = strip_take(record, &profile_process_at(profile, loader->process)->life);

    if (record->bad)
        return;
    strip.thread = thread;
    strip.site = profile_path_at(profile, path)->site;
    strip.kind = profile_site_at(profile, strip.site)->kind;
    buffer_append(&profile->strips, &strip, sizeof strip);
}

void load_share(struct loader *loader, struct cursor *record)
{
    const struct profile_site *phase = take_site(loader, record);
    struct profile_share share = {.phase = phase ? phase->name : "",
                                  .path = take_known(loader, &loader->profile->path_ids, record)};

    share.flags = take_small(record, UINT32_MAX);
    share.count = take_number(record);
    share.total_ns = take_number(record);
    share.self_ns = take_number(record);
    share.min_ns = take_number(record);
    share.max_ns = take_number(record);
    if (!record->bad)
        buffer_append(&loader->profile->shares, &share, sizeof share);
}

void load_team(struct loader *loader, struct cursor *record)
{
    struct profile_team team = {.path = take_known(loader, &loader->profile->path_ids, record)};

    for (size_t field = 0; field < TEAM_CAUSED_NS; field++)
        team.fields[field] = take_number(record);
    team.caused = *record;
    for (size_t member = 0; member < LESSER(team.fields[TEAM_MEMBERS], TEAM_NAMED_MEMBERS); member++)
        take_number(record);
    if (!record->bad)
        buffer_append(&loader->profile->teams, &team, sizeof team);
}

void load_ledger(struct loader *loader, struct cursor *record)
{
    struct profile_ledger ledger = {
        loader->process, take_known(loader, &loader->profile->path_ids, record), NO_INDEX, {0}};
    struct cursor ahead = *record;

    if (take_number(&ahead) == 0)
        *record = ahead;
    else
        ledger.local_site = take_known(loader, &loader->profile->site_ids, record);
    for (size_t field = 0; field < LEDGER_FIELDS; field++)
        ledger.fields[field] = take_number(record);
    if (!record->bad)
        buffer_append(&loader->profile->ledgers, &ledger, sizeof ledger);
}

void load_rank(struct loader *loader, uint64_t sum_id, struct cursor *record)
{
    struct profile_rank rank = {.process_id = take_number(record), .process = NO_INDEX};

    (void)sum_id;
    rank.rank = take_small(record, UINT32_MAX);
    rank.life = take_life(record);
    rank.threads = take_number(record);
    rank.outside_ns = take_number(record);
    rank.communication_ns = take_number(record);
    rank.wait_ns = take_number(record);
    rank.setup_ns = take_number(record);
    record->bad |= !take_record(record, &rank.stakes) || !take_record(record, &rank.strips);
    if (record->bad || map_get(&loader->ranks, rank.process_id) != NO_INDEX)
        return;
    map_set(&loader->ranks, rank.process_id, 0);
    buffer_append(&loader->profile->ranks, &rank, sizeof rank);
}

static int by_rank(const void *left, const void *right)
{
    const struct profile_rank *a = left, *b = right;

    return a->rank != b->rank ? ORDER_OF(a->rank, b->rank) : ORDER_OF(a->process_id, b->process_id);
}

void loader_gather_ranks(struct loader *loader)
{
    struct profile *profile = loader->profile;
    bool has_job = profile->ranks.length > 0;

    for (uint32_t index = 0; index < PROFILE_COUNT(profile, processes, process); index++)
        has_job |= profile_process_at(profile, index)->ranks > 0;
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, processes, process); index++) {
        const struct profile_process *process = profile_process_at(profile, index);

        /* A rank's children inherit its number with its environment, but MPI knows only the rank itself. */
        if (process->rank != NO_INDEX && process->stands_for == 0 && (process->ranks > 0 || !has_job)) {
            struct profile_rank rank = rank_of_process(profile, index);

            buffer_append(&profile->ranks, &rank, sizeof rank);
        }
    }
    buffer_sort(&profile->ranks, sizeof(struct profile_rank), by_rank);
}
