/* What load.c, which picks the chunks, shares with the files that read their records. */
#ifndef LAPSE_PROFILE_LOADER_H
#define LAPSE_PROFILE_LOADER_H

#include "profile/profile.h"

struct loader {
    struct profile *profile;
    uint32_t process;                 /* that the present chunk belongs to */
    struct map paths;                 /* by parent and site */
    struct map runs;                  /* by id */
    struct map ranks;                 /* by process id */
    struct map series, labels, notes; /* by a hash of their names */
};

/* Each reads one record, and sets `record->bad` if it makes no sense. */
void load_site(struct loader *loader, struct cursor *record);
void load_path(struct loader *loader, struct cursor *record);
void load_thread(struct loader *loader, struct cursor *record);
void load_node(struct loader *loader, struct cursor *record);
void load_series(struct loader *loader, struct cursor *record);
void load_label(struct loader *loader, struct cursor *record);
void load_note(struct loader *loader, struct cursor *record);
void load_period(struct loader *loader, struct cursor *record);
void load_incident(struct loader *loader, struct cursor *record);
void load_ring(struct loader *loader, struct cursor *record);
void load_kept_counts(struct loader *loader, struct cursor *record);
void load_strip(struct loader *loader, struct cursor *record);
void load_share(struct loader *loader, struct cursor *record);
void load_team(struct loader *loader, struct cursor *record);
void load_ledger(struct loader *loader, struct cursor *record);
void load_rank(struct loader *loader, uint64_t sum_id, struct cursor *record);
void count_trace(struct loader *loader, uint64_t process_id, struct cursor *record);

/* Adds a rank for each whole process that has one, and puts them all in order. */
void loader_gather_ranks(struct loader *loader);

void loader_add_note(struct loader *loader, struct profile_note note);

/* Takes an id and gives what this process declared under it; NULL, with the record marked bad, if nothing. */
const struct profile_site *take_site(const struct loader *loader, struct cursor *record);

/* Likewise for an index. */
uint32_t take_known(const struct loader *loader, const struct map *ids, struct cursor *record);

/* Takes a time since this process started, and puts it on the calendar. */
uint64_t take_time(const struct loader *loader, struct cursor *record);

/* Finds the item of `array` that `same` matches, or appends `item` and sets `*added`. NULL without memory. */
void *intern(struct map *map, struct buffer *array, const void *item, size_t item_bytes, uint64_t hash,
             bool (*same)(const void *a, const void *b), bool *added);

#endif
