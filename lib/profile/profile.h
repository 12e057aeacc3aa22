/* Any number of file images as one profile. Sites are joined by name, kind and category, and paths by their sites.
 * Strings point into the images, which the profile owns, and are the program's own bytes: escape them for output. */
#ifndef LAPSE_PROFILE_PROFILE_H
#define LAPSE_PROFILE_PROFILE_H

#include <lapse/lapse.h>

#include "format/reader.h"
#include "os/buffer.h"
#include "os/clock.h"
#include "profile/map.h"

struct profile_image {
    struct buffer bytes;
    const char *name; /* the caller's */
    struct file_health health;
};

/* What a launcher saw. */
struct profile_run {
    uint64_t id;
    struct life life;
};

struct profile_process {
    struct life life;
    uint64_t run_id, tick_fs, dropped;
    uint32_t ordered_cost_ps, fast_cost_ps;
    const char *program;
    enum clock_source clock_source;
    enum clock_mode clock_mode;
    uint32_t flags; /* enum snapshot_flag */
};

struct profile_site {
    const char *name; /* for display */
    const char *recorded_name, *file, *unit, *category;
    lapse_kind kind;
    uint32_t line, flags;
    uint64_t deadline_ns;
};

struct profile_path {
    uint32_t parent; /* NO_INDEX at the top */
    uint32_t site, depth;
};

struct profile_frame {
    uint32_t path;
    uint64_t open_ns;
};

struct profile_thread {
    uint32_t process, thread_id;
    const char *name;
    uint64_t threads; /* how many this row stands for */
    uint64_t start_ns, end_ns;
    size_t first_frame, frame_count; /* its open spans, outermost first */
    size_t first_node, node_count;
};

/* Figures that add up exactly. */
struct sums {
    uint64_t count, timed, fast_runs, missed, open;
    uint64_t min_ns, max_ns;
    uint128 total_ns, self_ns, squares, work, open_ns, open_self_ns;
};

struct profile_node {
    struct sums sums;
    uint32_t thread, path, flags;
    struct cursor histogram; /* checked, and left in the file's coding */
};

/* Times are on the calendar. */
struct profile_series {
    const char *name, *unit;
    enum series_type type;
    uint64_t count, last_unix_ns;
    double last, least, most, sum;
    size_t first_sample, sample_count;
};

struct profile_sample {
    uint32_t series;
    uint64_t unix_ns;
    double value;
};

struct profile_label {
    const char *key, *value;
    uint64_t set_unix_ns;
};

struct profile_note {
    enum note_code code;
    const char *name, *file; /* of its site, or NULL and "" */
    uint32_t line;
    uint64_t count;
};

/* Each buffer is an array of the struct above that has its name. Starts zeroed. */
struct profile {
    struct buffer images, runs, processes, sites, paths, threads, frames, nodes, series, samples, labels, notes;
};

#define PROFILE_ITEMS(profile, member, type) BUFFER_ITEMS(&(profile)->member, struct profile_##type)
#define PROFILE_COUNT(profile, member, type) BUFFER_COUNT(&(profile)->member, struct profile_##type)

/* Takes over `bytes`, and leaves it empty. */
void profile_add_image(struct profile *profile, struct buffer *bytes, const char *name);

/* Adds a file, or standard input for "-". Returns 0 or -errno. Of a foreign file only the start is read. */
int profile_add_file(struct profile *profile, const char *path);

/* Reads all that is readable in the images, and sets their health. Call it once. Returns 0 or -ENOMEM. */
int profile_load(struct profile *profile);

void profile_free(struct profile *profile);

static inline const struct profile_path *profile_path_at(const struct profile *profile, uint32_t path)
{
    return &PROFILE_ITEMS(profile, paths, path)[path];
}

static inline const struct profile_site *profile_site_at(const struct profile *profile, uint32_t site)
{
    return &PROFILE_ITEMS(profile, sites, site)[site];
}

static inline const struct profile_thread *profile_thread_at(const struct profile *profile, uint32_t thread)
{
    return &PROFILE_ITEMS(profile, threads, thread)[thread];
}

static inline const struct profile_process *profile_process_at(const struct profile *profile, uint32_t process)
{
    return &PROFILE_ITEMS(profile, processes, process)[process];
}

#endif
