/* What the recorder keeps for the whole process. */
#ifndef LAPSE_RECORD_PROCESS_H
#define LAPSE_RECORD_PROCESS_H

#include "segment/segment.h"
#include "text/lists.h"

/* Fixed when recording starts, and inherited by forked children. */
struct recorder_settings {
    uint64_t run_id;
    uint64_t launcher_secret; /* 0 without a launcher */
    enum clock_mode clock_mode;
    bool started_late; /* spans may have been open, so an end without a begin is no mistake */
    bool paused, keep_all;
    uint32_t rank_after;
    uint32_t budget_ppm; /* of each thread's time; 0 for none */
    uint32_t misses;     /* how many the flight recorder keeps */
    uint64_t trace_bytes, realtime_bytes, checkpoint_ns;
    char deadlines[LIST_BYTES], keep[LIST_BYTES];
    void (*tend_helper)(void); /* called when a thread comes or goes, and at the first kept span */
    struct file_version output_before;
    char shared_root[PATH_MAX];
    char output[PATH_MAX];
};

/* A child process finds this zeroed, and so makes a segment of its own at its first span. */
struct process {
    /* Both are 0 until the segment exists, and no ancestor used the same values. Threads compare the pass at every
     * call, so changing it sends each of them down the slow path once. */
    _Atomic uint64_t pass, generation;
    _Alignas(CACHE_LINE_BYTES) _Atomic int opening;
    _Atomic uint64_t rate, rate_baseline_ns;
    _Atomic uint32_t thread_count, live_threads, ended_rows;
    _Atomic uint64_t noticed_epoch, serials;
    _Atomic uint32_t triggers, trace_pages;
    _Atomic bool calibrated, reserve_spent;
    struct span_costs costs; /* the segment has a copy */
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

/* Sends every thread down the slow path at its next call. */
void process_summon(void);

/* Summons the threads if this epoch of the control is news to the process. */
void process_notice_epoch(uint64_t epoch);

static inline struct control *process_control(void)
{
    return &this_process->segment.header->control;
}

#endif
