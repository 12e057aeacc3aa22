/* Segments whose processes are gone and that no launcher is looking after, grouped by run. */
#ifndef LAPSE_CMD_ORPHANS_H
#define LAPSE_CMD_ORPHANS_H

#include "profile/merge_job.h"
#include "segment/view.h"

/* A run, described by the earliest of its orphans. */
struct orphan {
    uint64_t run_id, start_ns;
    uint32_t pid;
    bool wanted;
    struct file_version output_before;
    char program[64];
    char output[PATH_MAX];
};

/* Set `root`, perhaps `only_run`, and zero the rest. */
struct orphans {
    char root[PATH_MAX];
    uint64_t only_run;
    struct buffer runs; /* struct orphan */
    size_t live, foreign;
};

/* Looks afresh, for all runs or for that of one process. Segments that hold nothing to save are removed.
 * Returns 0 or -errno, as do the two below. */
int orphans_find(struct orphans *orphans, uint32_t pid);

/* Where a run went, or was to go. */
struct orphan_place {
    char path[PATH_MAX];
    bool is_part;                      /* it is a rank, and `path` is the folder of its job's parts */
    bool should_advise, completes_job; /* as in struct job_saving */
};

/* Saves a run where it was to go, and removes its segments. If a later run has that file, or it is `taken`, the
 * profile goes beside it. */
int orphan_save(const struct orphans *orphans, const struct orphan *orphan, const char *taken,
                struct orphan_place *place);

int orphans_save_together(const struct orphans *orphans, const char *path);

static inline size_t orphans_count(const struct orphans *orphans)
{
    return BUFFER_COUNT(&orphans->runs, struct orphan);
}

static inline struct orphan *orphan_at(const struct orphans *orphans, size_t index)
{
    return &BUFFER_ITEMS(&orphans->runs, struct orphan)[index];
}

#endif
