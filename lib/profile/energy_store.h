/* What the launchers of a profile read from energy sensors. Times are on the calendar. */
#ifndef LAPSE_PROFILE_ENERGY_STORE_H
#define LAPSE_PROFILE_ENERGY_STORE_H

#include "os/memory.h"
#include "profile/energy_curve.h"
#include "profile/profile.h"

/* One launcher's work. Its pieces and its accounts each lie together. */
struct energy_recording {
    uint64_t run_id, start_unix_ns, end_unix_ns, resolution_ns;
    const char *host;
    bool of_rank;
    bool replaced; /* by a later one of its run, as a checkpoint is */
    struct cursor notes;
    size_t first_piece, piece_count, first_account, account_count;
    double recorded_uj[PARTS], own_uj[PARTS]; /* all that it saw; what is left when other launchers have their share */
};

/* A sensor of a host, over all recordings; or a piece of one, as one launcher saw it. */
struct energy_sensor {
    const char *host, *name, *id, *model;
    enum energy_domain domain;
    enum energy_source source;
    uint32_t flags, device;
    double least_watts, most_watts;
    size_t first_point, point_count;
    uint64_t start_unix_ns;
    uint32_t recording, whole; /* of a piece: the second is the index of its sensor */
    uint64_t watched_ns;       /* of a sensor */
    const char *gauge;         /* likewise; NULL if it measured nothing */
};

/* What one launcher gave to one path or phase. A nested path's energy is that of its self time. */
struct energy_account {
    enum energy_record sort;
    uint32_t flags;
    uint64_t key, total_ns, work, microjoules[PARTS];
};

/* Each buffer is an array of the struct above that has its name. */
struct energy_store {
    struct buffer recordings, sensors, accounts;
    struct buffer pieces;               /* struct energy_sensor */
    struct buffer points, piece_points; /* struct energy_point */
    struct map runs;                    /* their best recordings */
    uint64_t chunk_id;                  /* of the last recording */
    struct pool names;
    bool has_several_hosts;
};

#define ENERGY_ITEMS(store, member, type) BUFFER_ITEMS(&(store)->member, struct energy_##type)
#define ENERGY_COUNT(store, member, type) BUFFER_COUNT(&(store)->member, struct energy_##type)

static inline struct energy_curve sensor_curve(const struct energy_store *store, const struct energy_sensor *sensor)
{
    return (struct energy_curve){ENERGY_ITEMS(store, points, point) + sensor->first_point, sensor->point_count};
}

/* NULL unless that run was recorded with --energy. */
const struct energy_recording *energy_recording_of(const struct profile *profile, uint64_t run_id);

/* Appends for each path, as a uint64_t, the key that stands for it in an account. */
void energy_path_keys(const struct profile *profile, struct buffer *keys);

struct loader;

/* Reads one record of a CHUNK_ENERGY. */
void load_energy(struct loader *loader, uint64_t chunk_id, struct cursor *record);

/* Once all else is loaded: joins the pieces, and adds the gauges of power and the launchers' notes. */
void energy_finish_loading(struct loader *loader);

/* Makes the sensors, and gives each recording its share. Returns false without memory. */
bool energy_join_pieces(struct energy_store *store);

void energy_store_free(struct energy_store *store);

#endif
