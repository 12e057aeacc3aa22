/* Reads the records of marks, gauges, labels and notes, joining those of one name. */
#include "profile/loader.h"
#include "text/hash.h"

uint64_t take_time(const struct loader *loader, struct cursor *record)
{
    return profile_process_at(loader->profile, loader->process)->life.start_unix_ns + take_number(record);
}

static bool same_series(const void *left, const void *right)
{
    const struct profile_series *a = left, *b = right;

    return a->type == b->type && strcmp(a->name, b->name) == 0 && strcmp(a->unit, b->unit) == 0;
}

static void join_series(struct profile_series *series, const struct profile_series *part)
{
    series->count += part->count;
    series->sum += part->sum;
    series->least = LESSER(series->least, part->least);
    series->most = GREATER(series->most, part->most);
    if (part->last_unix_ns >= series->last_unix_ns) {
        series->last_unix_ns = part->last_unix_ns;
        series->last = part->last;
    }
}

void load_series(struct loader *loader, struct cursor *record)
{
    struct profile *profile = loader->profile;
    const struct profile_site *site = take_site(loader, record);
    struct profile_series part = {.type = take_small(record, SERIES_TALLY + 1)};
    bool added;

    part.count = take_number(record);
    part.last_unix_ns = take_time(loader, record);
    part.last = bits_double(take_number(record));
    part.least = bits_double(take_number(record));
    part.most = bits_double(take_number(record));
    part.sum = bits_double(take_number(record));
    if (!site || record->bad)
        return;
    part.name = site->name;
    part.unit = site->unit;

    uint64_t hash = hash_mix(hash_text(part.name), hash_text(part.unit));
    struct profile_series *series =
        intern(&loader->series, &profile->series, &part, sizeof part, hash, same_series, &added);

    if (!series)
        return;
    if (!added)
        join_series(series, &part);
    for (uint64_t left = take_number(record); left > 0 && !record->bad; left--) {
        struct profile_sample sample = {.series = (uint32_t)(series - PROFILE_ITEMS(profile, series, series)),
                                        .process = loader->process};

        sample.unix_ns = take_time(loader, record);
        sample.value = bits_double(take_number(record));
        if (!record->bad)
            buffer_append(&profile->samples, &sample, sizeof sample);
    }
}

static bool same_label(const void *left, const void *right)
{
    return strcmp(((const struct profile_label *)left)->key, ((const struct profile_label *)right)->key) == 0;
}

void load_label(struct loader *loader, struct cursor *record)
{
    const struct profile_site *site = take_site(loader, record);
    struct profile_label given = {.set_unix_ns = take_time(loader, record)};
    bool added;

    given.value = take_text(record);
    if (!site || record->bad)
        return;
    given.key = site->name;

    struct profile_label *label = intern(&loader->labels, &loader->profile->labels, &given, sizeof given,
                                         hash_text(given.key), same_label, &added);

    if (label && given.set_unix_ns >= label->set_unix_ns)
        *label = given;
}

static bool same_note(const void *left, const void *right)
{
    const struct profile_note *a = left, *b = right;

    return a->code == b->code && a->line == b->line && strcmp(a->file, b->file) == 0 &&
           (a->name && b->name ? strcmp(a->name, b->name) == 0 : a->name == b->name);
}

void loader_add_note(struct loader *loader, struct profile_note note)
{
    uint64_t hash =
        hash_mix(hash_text(note.name ? note.name : ""), hash_text(note.file) + pair_key(note.line, note.code));
    bool added;
    struct profile_note *known =
        intern(&loader->notes, &loader->profile->notes, &note, sizeof note, hash, same_note, &added);

    if (known && !added)
        known->count += note.count;
}

void load_note(struct loader *loader, struct cursor *record)
{
    struct profile_note note = {.code = take_small(record, INT32_MAX), .file = ""};
    struct cursor ahead = *record;

    if (take_number(&ahead) == 0) {
        *record = ahead;
    } else {
        const struct profile_site *site = take_site(loader, record);

        if (site)
            note = (struct profile_note){.code = note.code, .name = site->name, .file = site->file, .line = site->line};
    }
    note.count = take_number(record);
    if (!record->bad)
        loader_add_note(loader, note);
}
