/* What the recorder keeps for one thread, in private memory that only that thread touches. */
#ifndef LAPSE_RECORD_THREAD_H
#define LAPSE_RECORD_THREAD_H

#include "os/rate.h"
#include "record/index.h"
#include "record/path.h"
#include "record/process.h"

/* Threads that end after this many have share one row, and their memory is reused. */
#define ENDED_THREAD_ROWS 256U

/* A path as one thread reaches it. Its link's owner is the node below it on the stack, and its key is the site; or
 * the path, for a context or an async span. The first cache line is all that beginning a span reads. */
struct node {
    struct link link;
    struct node_record *record;
    uint64_t alarm_ticks; /* a longer span takes the slow path */
    uint32_t ref;
    bool fast;
    const struct lapse_path *path;
    _Atomic uint32_t *octaves[TICK_OCTAVES];
    _Atomic uint32_t **carries;
    struct node *older, *next_fast, *baseline;
    uint64_t deadline_ticks, window_start_ticks, window_self_ticks;
    uint32_t flags, newest_octave;
};

/* A scope's token has its site's id in the low bits. These ids are no site's. */
#define TOKEN_SITE(token) ((uint32_t)(token) & (SITE_ID_LIMIT - 1))
#define TOKEN_UNTIMED (SITE_ID_LIMIT - 1) /* matches no call, so that ending this frame takes the slow path */
#define TOKEN_CONTEXT (SITE_ID_LIMIT - 2)
#define TOKEN_EXCESS (SITE_ID_LIMIT - 3)

struct frame {
    struct node *node;
    lapse_scope token; /* 0 for a span that lapse_end() ends */
    struct open_span *open;
};

struct frame_extra {
    lapse_scope untimed_token;     /* what ends a frame whose token is TOKEN_UNTIMED */
    uint64_t reviewed_begin_ticks; /* its begin at the last review: if unchanged, it was open then */
};

/* A scope whose parent ended first. Its own end may still come. */
struct strayed_scope {
    lapse_scope token;
    const struct lapse_path *path;
    uint64_t begin_ns;
};

#define STRAYED_SCOPES 64U

/* Values of `gate` that no generation has. */
#define GATE_BUSY UINT64_MAX         /* inside lapse: a call now comes from a signal handler */
#define GATE_DETOUR (UINT64_MAX - 1) /* every call takes the slow path */

struct thread {
    /* The hot path runs only while this equals the process's generation. Atomic for signal handlers alone. */
    _Atomic uint64_t gate;
    const _Atomic uint64_t *process_generation;
    struct frame *top;
    uint64_t token_salt;
    struct thread_record *record;
    struct node *unfolded; /* of the latest finished span */
    uint64_t unfolded_ticks, unfolded_self_ticks;
    struct index index;
    uint64_t reviewed_ticks, review_interval_ticks;

    uint64_t generation;
    bool on_system_clock;
    bool exiting;
    uint32_t number, reviews, event_records;
    uint64_t excess_depth;              /* open spans that have no frame */
    struct clock_pair reviewed, anchor; /* the anchor is the first pair since the last jump */
    struct node *newest_node, *fast_nodes;
    struct pool pool;
    struct record_cursor cursor;
    uint32_t strayed_count;
    struct strayed_scope strayed[STRAYED_SCOPES];
    struct node root, async_owner;
    struct frame stack[STACK_FRAMES];
    struct frame_extra extra[STACK_FRAMES];
};

/* Stands for a thread that has no state yet. Its gate is always shut. */
extern struct thread no_thread;

extern _Thread_local struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* Starts the slow path: gives the calling thread its state on first use and in a new process, and marks it busy.
 * NULL in a signal handler that interrupted lapse, or without memory. */
struct thread *thread_enter(void);

void thread_leave(struct thread *thread);

/* thread_enter() for a call that has something to record: a failure counts as one dropped. */
struct thread *thread_enter_or_drop(void);

void thread_set_name(const char *name);
void thread_refresh_system_name(struct thread_record *record);

/* Brings the system's names of all live threads up to date. */
void threads_refresh_system_names(void);

static inline uint32_t thread_depth(const struct thread *thread)
{
    return (uint32_t)(thread->top - thread->stack);
}

static inline struct node *thread_top_node(const struct thread *thread)
{
    return thread->top->node;
}

static inline void *thread_take_record(struct thread *thread, size_t bytes, uint32_t *ref)
{
    return record_take(&this_process->segment, &thread->cursor, bytes, ref);
}

#endif
