/* Any number of file images as one profile. Sites are joined by name, kind and category, and paths by their sites.
 * Strings point into the images, which the profile owns, and are the program's own bytes: escape them for output. */
#ifndef LAPSE_PROFILE_PROFILE_H
#define LAPSE_PROFILE_PROFILE_H

#include <lapse/lapse.h>

#include "format/reader.h"
#include "os/buffer.h"
#include "os/clock.h"
#include "profile/map.h"
#include "segment/llm_terms.h"
#include "text/hash.h"

struct profile_image {
    struct buffer bytes;
    const char *name; /* the caller's */
    struct file_health health;
    bool mapped; /* a large file, which is not held in memory */
};

/* What a launcher saw. */
struct profile_run {
    uint64_t id;
    struct life life;
};

struct profile_process {
    struct life life;
    uint64_t id, run_id, tick_fs, dropped;
    uint32_t rank;  /* NO_INDEX outside a parallel job */
    uint32_t ranks; /* in its job, or 0 if that is unknown */
    uint64_t job_id, clock_error_ns;
    uint64_t stands_for; /* if not 0, this is the sum of so many ranks, whose own rows are in `ranks` */
    bool paused;
    uint64_t paused_ns, reset_ns; /* the second counts from its start, and is 0 for never */
    const char *switched;         /* the patterns that turned sites off or on, for display */
    size_t first_ring, ring_count, first_thread, thread_count;
    uint32_t ordered_cost_ps, fast_cost_ps;
    uint32_t budget_ppm, counted_cost_ps, sample_cost_ps; /* all 0 without a budget */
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

/* What stands for a site in a rank's row, which has no names. */
static inline uint64_t site_hash(const struct profile_site *site)
{
    return hash_mix(hash_text(site->recorded_name), hash_text(site->category) + site->kind);
}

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
    size_t first_node, node_count, first_strip, strip_count;
    uint32_t latest_ring; /* or NO_INDEX */
};

/* The runs that sampling counted and did not time. Their time is part of the total and of the self time. */
struct skipped_runs {
    uint64_t runs, samples;
    uint128 ns, below_ns, above_ns; /* the truth lies between the first less the second and plus the third */
};

static inline void estimate_add(struct skipped_runs *sum, const struct skipped_runs *more)
{
    *sum = (struct skipped_runs){sum->runs + more->runs, sum->samples + more->samples, sum->ns + more->ns,
                                 sum->below_ns + more->below_ns, sum->above_ns + more->above_ns};
}

/* Figures that add up exactly. */
struct sums {
    uint64_t count, timed, fast_runs, missed, open;
    uint64_t min_ns, max_ns;
    uint64_t max_unix_ns; /* when the longest ended */
    uint128 total_ns, self_ns, squares, work, open_ns, open_self_ns;
    struct skipped_runs estimate;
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
    uint32_t series, process; /* the second is NO_INDEX for power in a profile with no process */
    uint64_t unix_ns;
    double value;
};

static inline uint64_t phase_length_ns(double value)
{
    return value > 0 && value < 0x1p63 ? (uint64_t)value : 0;
}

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

/* One run of a path. */
struct profile_span {
    uint32_t path;
    bool async, open;
    uint64_t end_unix_ns, duration_ns, tag;
    uint64_t self_ns; /* known in a ring only */
};

static inline uint64_t span_begin_unix_ns(const struct profile_span *span)
{
    return subtract_or_zero(span->end_unix_ns, span->duration_ns);
}

/* A thread's latest spans, in the order in which they ended, and then those that were open. */
struct profile_ring {
    uint32_t serial; /* of the incident that froze it; 0 for the ring at the end */
    uint32_t thread;
    bool wrapped; /* the thread had earlier spans */
    size_t first_span, span_count;
};

/* A miss, which has a path, or a trigger, which has a reason. The worst misses come first, then triggers by time. */
struct profile_incident {
    uint32_t serial, thread, path;
    const char *reason;
    uint64_t end_unix_ns, duration_ns, deadline_ns, tag;
    uint64_t cpu_ns; /* UINT64_MAX if it and the next three are unknown */
    uint64_t waits, preemptions, faults;
};

/* The count of one thread's kept spans, marks and gauges. See profile/trace.h for the entries themselves. */
struct profile_queue {
    uint64_t process_id;
    uint32_t thread_number;
    uint64_t kept, dropped;             /* as the recorder counted them */
    uint64_t present, next_index, gaps; /* as the files have them */
};

static inline uint64_t queue_hash(const struct profile_queue *queue)
{
    return hash_mix(queue->process_id, queue->thread_number);
}

/* Self time and counts in a row of equal bins, as the file has them. See profile/bins.h. */
struct profile_strip {
    uint32_t thread, site; /* both NO_INDEX in a rank's own */
    lapse_kind kind;
    uint64_t origin_unix_ns, width_ns, count;
    uint64_t end_unix_ns; /* of the process, which cuts the last bin short */
    struct cursor bins;   /* checked */
};

/* The spans of one path that ended in one phase. */
struct profile_share {
    const char *phase;
    uint32_t path, flags;
    uint64_t count, total_ns, self_ns, min_ns, max_ns;
};

/* Some runs of a team's operation. */
struct profile_team {
    uint32_t path;
    uint64_t fields[TEAM_CAUSED_NS];
    struct cursor caused; /* checked: a number for each of the first members */
};

/* See segment/llm_terms.h. */
struct profile_ledger {
    uint32_t process, path;
    uint32_t local_site; /* NO_INDEX for the steps themselves */
    uint64_t fields[LEDGER_FIELDS];
};

/* One site on one rank or thread. The times include open spans. */
struct profile_stake {
    uint32_t site;
    uint64_t count, total_ns, self_ns;
};

/* One rank of a parallel job, whether its process is here whole or only as part of a sum. */
struct profile_rank {
    uint64_t process_id;
    uint32_t rank, process; /* the second is NO_INDEX for part of a sum */
    struct life life;
    uint64_t threads;
    uint64_t outside_ns, communication_ns, wait_ns, setup_ns; /* of its main thread; the last is MPI's start and end */
    struct cursor stakes, strips;                             /* checked; for part of a sum only */
};

/* Each buffer is an array of the struct above that has its name. Starts zeroed. */
struct profile {
    struct buffer images, runs, processes, sites, paths, threads, frames, nodes, series, samples, labels, notes;
    struct buffer spans, rings, incidents, queues, strips, shares, teams, ledgers;
    struct buffer ranks;       /* in order of rank */
    struct buffer periods;     /* struct profile_node: the intervals between starts at a deadline, and measures */
    struct buffer local_sites; /* struct profile_site, as each process declared them */

    struct energy_store *energy; /* NULL unless it was recorded with --energy; see profile/energy.h */

    /* From ids in the files to indexes here. The last three are by process and its own id. */
    struct map site_hashes; /* from site_hash() */
    struct map run_ids, process_ids, queue_ids, site_ids, path_ids, thread_ids;
};

#define PROFILE_ITEMS(profile, member, type) BUFFER_ITEMS(&(profile)->member, struct profile_##type)
#define PROFILE_COUNT(profile, member, type) BUFFER_COUNT(&(profile)->member, struct profile_##type)

/* Takes over `bytes`, and leaves it empty. */
void profile_add_image(struct profile *profile, struct buffer *bytes, const char *name);

/* Adds a file, or standard input for "-". Returns 0 or -errno. Of a foreign file only the start is read. */
int profile_add_file(struct profile *profile, const char *path);

/* Reads all that is readable in the images, and sets their health. Call it once. Returns 0 or -ENOMEM. */
int profile_load(struct profile *profile);

/* Whether an allocation for any of its parts has failed. */
bool profile_lacks_memory(const struct profile *profile);

void profile_free(struct profile *profile);

static inline const struct profile_path *profile_path_at(const struct profile *profile, uint32_t path)
{
    return &PROFILE_ITEMS(profile, paths, path)[path];
}

static inline const struct profile_site *profile_site_at(const struct profile *profile, uint32_t site)
{
    return &PROFILE_ITEMS(profile, sites, site)[site];
}

static inline const char *profile_path_name(const struct profile *profile, uint32_t path)
{
    return profile_site_at(profile, profile_path_at(profile, path)->site)->name;
}

/* What a process declared under an id, or NULL. */
static inline const struct profile_site *profile_local_site(const struct profile *profile, uint32_t process,
                                                            uint32_t id)
{
    uint32_t index = map_get(&profile->site_ids, pair_key(process, id));

    return index == NO_INDEX ? NULL : &PROFILE_ITEMS(profile, local_sites, site)[index];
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
