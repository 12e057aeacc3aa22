/* What the formats of Kokkos's energy profiler share: which spans they hold, one process at a time. */
#ifndef LAPSE_CMD_KOKKOS_H
#define LAPSE_CMD_KOKKOS_H

#include "export/tracks.h"
#include "profile/energy.h"

enum kokkos_sort {
    KOKKOS_KERNEL,
    KOKKOS_REGION,
    KOKKOS_DEEP_COPY,
    KOKKOS_SORTS,
    KOKKOS_LEFT_OUT = KOKKOS_SORTS,
};

struct kokkos_event {
    enum kokkos_sort sort;
    const struct profile_site *site;
    uint32_t thread, path;
    uint64_t begin_unix_ns, end_unix_ns;
};

struct kokkos_export {
    const struct export_job *job;
    const char *unit; /* of the times in form A */
    uint64_t unit_ns;
    struct buffer processes; /* uint32_t: those that have anything to write */
    struct buffer sorts;     /* a char for each site: its enum kokkos_sort, or left out if it is not kept or chosen */
    struct buffer scratch;
    uint64_t written, rounded_away;
    bool has_open;
    int error;

    /* For kokkos_walk(). */
    struct tracks choice;
    struct buffer chunks; /* of kept spans, by process; empty in a profile of one */
};

/* Returns false after saying why. Call kokkos_end() either way, which says what a reader should know. */
bool kokkos_begin(struct kokkos_export *kokkos, const struct export_job *job);
bool kokkos_end(struct kokkos_export *kokkos, bool written);

/* Visits the events of a process. Those of one thread come in the order in which they ended, and open ones last. */
void kokkos_walk(struct kokkos_export *kokkos, uint32_t process,
                 void (*visit)(void *context, const struct kokkos_event *event), void *context);

static inline size_t kokkos_process_count(const struct kokkos_export *kokkos)
{
    return BUFFER_COUNT(&kokkos->processes, uint32_t);
}

static inline uint32_t kokkos_process_at(const struct kokkos_export *kokkos, size_t index)
{
    return BUFFER_ITEMS(&kokkos->processes, uint32_t)[index];
}

static inline enum kokkos_sort kokkos_sort_of(const struct kokkos_export *kokkos, uint32_t path)
{
    return (enum kokkos_sort)kokkos->sorts.bytes[profile_path_at(kokkos->job->profile, path)->site];
}

/* A deep copy is named by its destination's label, or with `with_source` as SOURCE -> DESTINATION.
 * It lasts until the next call. */
const char *kokkos_name(struct kokkos_export *kokkos, const struct kokkos_event *event, bool with_source);

/* The start, the end and the duration in the unit of form A. It counts the event as written. */
void kokkos_times(struct kokkos_export *kokkos, const struct kokkos_event *event, unsigned long long times[3]);

/* Appends HOSTNAME-PID. */
void kokkos_add_prefix(const struct kokkos_export *kokkos, uint32_t process, struct buffer *out);

/* Makes a folder unless it is there. Returns false after saying why. */
bool kokkos_make_folder(const char *path);

/* The part of a sensor's curve that covers a recording, and the chosen time. */
struct energy_curve kokkos_curve(const struct kokkos_export *kokkos, const struct energy_recording *recording,
                                 const struct energy_sensor *piece);

#endif
