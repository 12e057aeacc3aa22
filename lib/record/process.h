/* What the recorder keeps for the whole process. */
#ifndef LAPSE_RECORD_PROCESS_H
#define LAPSE_RECORD_PROCESS_H

#include "segment/segment.h"

/* Fixed when recording starts, and inherited by forked children. */
struct recorder_settings {
    uint64_t run_id;
    uint64_t launcher_secret; /* 0 without a launcher */
    enum clock_mode clock_mode;
    bool started_late; /* spans may have been open, so an end without a begin is no mistake */
    struct file_version output_before;
    char shared_root[PATH_MAX];
    char output[PATH_MAX];
};

/* A child process finds this zeroed, and so makes a segment of its own at its first span. */
struct process {
    /* Threads compare this at every call. It is 0 until the segment exists, and no ancestor used the same value. */
    _Atomic uint64_t generation;
    _Alignas(CACHE_LINE_BYTES) _Atomic int opening;
    _Atomic uint64_t rate, rate_baseline_ns;
    _Atomic uint32_t thread_count, ended_rows;
    _Atomic bool calibrated;
    struct segment segment;
    struct {
        _Atomic(struct thread_record *) record;
        _Atomic(struct thread *) idle; /* retired, and waiting for reuse */
    } threads[THREAD_LIMIT];
};

/* Both are set once, by recorder_start(), before any span can reach the recorder. */
extern struct recorder_settings recorder_settings;
extern struct process *this_process;

/* Returns 0 or -ENOMEM. Call it once. */
int recorder_start(const struct recorder_settings *settings);

/* Makes the segment if this process has none yet. False if it cannot. */
bool process_open(void);

bool process_is_open(void);

/* Whether this is the process that started recording, rather than a forked child. */
bool process_is_first(void);

void process_count_dropped(int64_t spans);

#endif
