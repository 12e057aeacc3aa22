/* lapse: a timing profiler. Link with -llapse, or define LAPSE_DISABLE to compile all of this away.
 *
 * Unless a contract says otherwise, a function is thread-safe, keeps errno, copies the strings that it is given and
 * does nothing while the process is not recording. Functions that return int return 0 or -errno. Span calls never
 * fail: what they cannot record is counted, and the report says so.
 *
 * Option structs start with their size and only ever grow. Zero in any field, the size included, means the default. */
#ifndef LAPSE_LAPSE_H
#define LAPSE_LAPSE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define LAPSE_VERSION "0.1.0"

#define LAPSE_MAX_SITES 65536     /* later ones share the site "(other)" */
#define LAPSE_MAX_PATHS 262144    /* later ones become "(other)" under their parent */
#define LAPSE_MAX_DEPTH 512       /* deeper spans go to "(too deep)" */
#define LAPSE_MAX_NAME_BYTES 4096 /* a longer name is cut and ends in a hash of the whole, so it stays distinct */
#define LAPSE_MAX_RENAMES 15
#define LAPSE_MAX_KEPT_BYTES 8192

#ifdef LAPSE_DISABLE
#define LAPSE_API static inline
#else
#define LAPSE_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sites ---- */

/* A named place in the program. It lasts as long as the process, and stays valid in a forked child. */
typedef struct lapse_site lapse_site;

typedef enum lapse_kind {
    LAPSE_GENERIC,
    LAPSE_COMPUTE,
    LAPSE_IO,
    LAPSE_COPY,
    LAPSE_ASYNC_COPY,
    LAPSE_GPU,
    LAPSE_DRIVER,
    LAPSE_OVERLAP,
    LAPSE_COMMUNICATION,
    LAPSE_WAIT
} lapse_kind;

/* Site flags. */
#define LAPSE_MANGLED 1U /* the name may be a mangled C++ symbol or type, to be demangled for display */
#define LAPSE_LAUNCH 2U  /* the span is only the launch of work that runs later, and is marked so */
#define LAPSE_KEEP 4U    /* every span is kept for `lapse export`, as well as counted */

typedef struct lapse_site_options {
    size_t size;
    lapse_kind kind;
    uint32_t line;
    const char *file;
    uint64_t deadline_ns; /* a span that takes longer counts as missed */
    const char *unit;     /* what lapse_work() counts here, such as "bytes" or "tokens" */
    const char *category; /* the runtime's own word for this sort of span, such as "parallel_for" */
    uint64_t flags;
} lapse_site_options;

/* Returns the site with this name and these options (NULL for the defaults), making it on first use.
 * Works while not recording, and never returns NULL. Reports join sites of one name, kind and category.
 * Hashes the name, so call it outside your loop where you can. */
LAPSE_API lapse_site *lapse_site_get(const char *name, const lapse_site_options *options);

/* Shows `site`, with all its spans so far, under another name: for a timer that learns its name late. Make such a
 * site with a first name that no other has. lapse_site_get() goes on finding it by that one.
 * Works while not recording. Errors: -ENOSPC for "(other)", and after LAPSE_MAX_RENAMES changes. */
LAPSE_API int lapse_site_rename(lapse_site *site, const char *name);

/* ---- Nested spans ----
 *
 * These nest on the calling thread. They may be called from a signal handler; if it interrupted lapse itself, the
 * span is counted as dropped. The macros in lapse/macros.h are the same calls with a site made for you. */

/* Begins a span that lapse_end() ends. */
LAPSE_API void lapse_begin(lapse_site *site);

/* Ends the innermost span and begins one at `site` in its place, on one clock read. */
LAPSE_API void lapse_next(lapse_site *site);

/* Ends the innermost span. It never ends a scope: such a call is ignored and reported. */
LAPSE_API void lapse_end(void);

/* lapse_begin() and lapse_end() for a name made at run time. */
LAPSE_API void lapse_push(const char *name);
LAPSE_API void lapse_pop(void);

/* Names one open span. Zero means that nothing was begun. */
typedef uint64_t lapse_scope;

/* Begins a span that only lapse_scope_end(), on the same thread, ends. */
LAPSE_API lapse_scope lapse_scope_begin(lapse_site *site);

/* Ends `scope`. Spans begun inside it and never ended are ended too, and reported. */
LAPSE_API void lapse_scope_end(lapse_scope scope);

/* Adds an amount of work, in the site's unit, to the innermost span. The report shows it as a rate. */
LAPSE_API void lapse_work(uint64_t amount);

/* Gives the innermost span a number, such as that of its slot or request. It shows in traces, and in a miss by this
 * span or one inside it. UINT64_MAX means none. */
LAPSE_API void lapse_tag(uint64_t tag);

/* ---- Contexts ---- */

/* A place in the tree of spans, valid on every thread for the life of the process. NULL is the top. */
typedef struct lapse_path lapse_path;

/* Returns the place where the calling thread's next span would go. */
LAPSE_API const lapse_path *lapse_context(void);

/* Puts the calling thread's spans under `context` until lapse_scope_end() is given the result.
 * Time on other threads is never subtracted from the self time of the span at `context`. */
LAPSE_API lapse_scope lapse_context_enter(const lapse_path *context);

/* ---- Spans that do not nest ---- */

/* An async span in flight. It owns nothing, and may be moved by copying. */
typedef struct lapse_async {
    uint64_t opaque[4];
} lapse_async;

/* Begins a span under the current context. It may overlap others and end on any thread. */
LAPSE_API lapse_async lapse_async_begin(lapse_site *site);

/* Returns the place under `span`, for lapse_context_enter() and lapse_span_add(). */
LAPSE_API const lapse_path *lapse_async_context(const lapse_async *span);

/* lapse_tag() for an async span. */
LAPSE_API void lapse_async_tag(lapse_async *span, uint64_t tag);

/* Ends `span`, adds `work` to it and clears it, so that a second call does nothing. */
LAPSE_API void lapse_async_end(lapse_async *span, uint64_t work);

/* Adds a span that was timed elsewhere, on the scale of lapse_now_ns(). One that ends before it begins counts as
 * zero and is reported. */
LAPSE_API void lapse_span_add(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns,
                              uint64_t work);

/* Returns CLOCK_MONOTONIC_RAW. Works while not recording. */
LAPSE_API uint64_t lapse_now_ns(void);

/* ---- Team spans: one operation that several threads run at once ---- */

typedef struct lapse_team lapse_team;

/* One member's part of one run, in flight. */
typedef struct lapse_team_span {
    uint64_t opaque[4];
} lapse_team_span;

typedef struct lapse_team_run {
    uint64_t slowest_ns;
    uint64_t lost_ns; /* how much less than the slowest the others took, summed */
    uint32_t slowest_member, finished;
} lapse_team_run;

/* Returns a team of 1 to 16,384 members, or NULL while not recording or without memory. The calls below accept NULL. */
LAPSE_API lapse_team *lapse_team_new(uint32_t members);

/* Counts the runs that some member never finished, as exit does too, and frees the team. No span may be in flight. */
LAPSE_API void lapse_team_free(lapse_team *team);

/* Begins a scope as member number `member`, from 0, in the run that all members call `run`. Runs count up, and a
 * member that is 256 behind another is left out of its run. */
LAPSE_API lapse_team_span lapse_team_begin(lapse_team *team, uint32_t member, uint64_t run, lapse_site *site);

/* Ends `span` on the thread that began it, and clears it. Returns 1 to the last member to finish the run, and then
 * fills `result` unless that is NULL; else 0. */
LAPSE_API int lapse_team_end(lapse_team_span *span, lapse_team_run *result);

/* Adds a run that was timed elsewhere: each member's time at work, or UINT64_MAX for one that did not finish.
 * It adds no span. */
LAPSE_API void lapse_team_add(const lapse_path *parent, lapse_site *site, const uint64_t *work_ns, uint32_t members);

/* ---- Everything else in a profile ---- */

/* Ends the process's present phase and begins this one; NULL begins none. A nested span counts in the phase in which
 * it ends, and coming back to a name adds to it. Past 1,024 names, phases share "(other)". */
LAPSE_API void lapse_phase(const char *name);

/* Records an instant. */
LAPSE_API void lapse_mark(const char *name);

/* Records the present value of a quantity. `unit` may be NULL. A NaN or an infinity is counted as dropped. */
LAPSE_API void lapse_gauge(const char *name, double value, const char *unit);

/* Labels the run. The last value for a key wins; one over 980 bytes is cut and ends in "...". */
LAPSE_API void lapse_label(const char *key, const char *value);

/* Adds a line to the report's notes, for what a reader must know about the figures. Repeats are shown once. */
LAPSE_API void lapse_note(const char *text);

/* Keeps `length` bytes with the time, for an export that knows what those of `site` mean. They queue with the kept
 * spans, are in no figure, and ignore pauses and switches. More than LAPSE_MAX_KEPT_BYTES are counted as dropped. */
LAPSE_API void lapse_keep_bytes(lapse_site *site, const void *bytes, size_t length);

/* Names the calling thread, in up to 63 bytes. Without it, the system's name for the thread is shown. */
LAPSE_API void lapse_thread_name(const char *name);

/* ---- Steering ----
 *
 * These act on the whole process, as `lapse ctl` does from outside. A forked child starts in the same state. */

/* Freezes the latest spans of all threads, as a missed deadline does, and records a mark called `reason`. */
LAPSE_API void lapse_trigger(const char *reason);

/* Between these two, spans that begin, marks and gauges are not recorded. Spans that were open are recorded whole,
 * but the pause is no part of their self time. Calls do not nest. */
LAPSE_API void lapse_pause(void);
LAPSE_API void lapse_resume(void);

/* Forgets all finished spans, marks, gauges and misses. Open spans are recorded whole when they end; labels, notes
 * and kept spans stay. */
LAPSE_API void lapse_reset(void);

/* Turns off, or on again, the sites whose whole name fits `pattern`, in any letter case, with * for any text and ? for
 * any character. The latest call that fits a site decides. The time of a span that is off falls to its parent.
 * Errors: -EINVAL for an empty pattern; -ENAMETOOLONG past 127 bytes; -ENOSPC past 64 distinct patterns. */
LAPSE_API int lapse_switch(const char *pattern, int on);

/* ---- Starting, and reading your own figures. None of these is for signal handlers. ---- */

/* Start flags. Each acts as the variable of its name does when that is 1. */
#define LAPSE_PAUSED 1U
#define LAPSE_TRACE 2U
#define LAPSE_REALTIME 4U

typedef struct lapse_start_options {
    size_t size;
    const char *output; /* the file to write at exit, with %p for the process id; NULL for none */
    uint64_t flags;
} lapse_start_options;

/* Starts recording. `options` may be NULL. If `lapse run`, LAPSE_OUT or an earlier call has started it already, that
 * choice stands and the result is 0. Spans that are open at this moment are not recorded.
 * Errors: -E2BIG for options that this version does not know; -ENOMEM; why the output cannot be written. */
LAPSE_API int lapse_start(const lapse_start_options *options);

/* Returns 1 while the process is recording, even if paused, else 0. */
LAPSE_API int lapse_recording(void);

/* The figures of this process at one moment, summed over its threads. */
typedef struct lapse_snapshot lapse_snapshot;

/* Set `size` before the call. All but the open fields are of finished spans. Sums stop at UINT64_MAX. */
typedef struct lapse_figures {
    size_t size;
    const char *name; /* owned by the snapshot */
    uint32_t depth;   /* 1 at the top of the tree; 0 from lapse_snapshot_find() */
    lapse_kind kind;
    uint64_t count, total_ns, self_ns, min_ns, max_ns, stddev_ns, p50_ns, p90_ns, p99_ns, p999_ns, p9999_ns;
    uint64_t open, open_ns, missed, work;
} lapse_figures;

/* Takes a snapshot without stopping other threads. Errors: -ENODATA while not recording; -ENOMEM. */
LAPSE_API int lapse_snapshot_take(lapse_snapshot **snapshot);

/* Gives row `index` of the tree, parents first. Errors: -ENOENT past the last row. */
LAPSE_API int lapse_snapshot_row(const lapse_snapshot *snapshot, size_t index, lapse_figures *figures);

/* Gives the figures of the site called `name`, wherever it ran; of the costliest, if several kinds share the name.
 * Errors: -ENOENT if it has not run. */
LAPSE_API int lapse_snapshot_find(const lapse_snapshot *snapshot, const char *name, lapse_figures *figures);

/* One slice of wall time, summed over threads. */
typedef struct lapse_bin {
    uint64_t busy_ns;                   /* self time in spans of any kind but the next two */
    uint64_t communication_ns, idle_ns; /* in spans of the kinds LAPSE_COMMUNICATION and LAPSE_WAIT */
    uint64_t count;                     /* of the spans that ended in it */
} lapse_bin;

/* Cuts the time from `from_ns` to `to_ns` after the start of the process into `count` equal bins, for the site called
 * `name` or, if that is NULL, for all. A `to_ns` of 0 is the moment of the snapshot. Async spans are in no bin.
 * Errors: -EINVAL for an empty range or no bins; -ENOMEM. */
LAPSE_API int lapse_snapshot_bins(const lapse_snapshot *snapshot, const char *name, uint64_t from_ns, uint64_t to_ns,
                                  lapse_bin *bins, size_t count);

/* Frees a snapshot. NULL is allowed. */
LAPSE_API void lapse_snapshot_free(lapse_snapshot *snapshot);

/* Prints the report so far to `stream`, or to stderr if that is NULL.
 * Errors: -ENODATA while not recording; -ENOMEM; a failed write. */
LAPSE_API int lapse_print(FILE *stream);

/* Writes the profile so far to `path`, replacing it atomically. Errors: as for lapse_print(). */
LAPSE_API int lapse_save(const char *path);

#ifdef __cplusplus
}
#define LAPSE_IMPL_NULL nullptr
#else
#define LAPSE_IMPL_NULL NULL
#endif

#ifdef LAPSE_DISABLE
#include <lapse/disabled.h>
#endif
#include <lapse/macros.h>

#endif
