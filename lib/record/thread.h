/* What the recorder keeps for one thread, in private memory that only that thread touches. */
#ifndef LAPSE_RECORD_THREAD_H
#define LAPSE_RECORD_THREAD_H

#include "os/rate.h"
#include "record/index.h"
#include "record/path.h"
#include "record/process.h"

/* Threads that end after this many have share one row, and their memory is reused. */
#define ENDED_THREAD_ROWS 256U

struct phased {
    uint64_t count, total_ticks, self_ticks;
};

/* Where a node and its thread stood as a window of its runs began. The start is 0 for no window. */
struct gear_window {
    uint64_t start_ticks, runs, self_ticks, thread_spans;
};

/* A path as one thread reaches it. Its link's owner is the node below it on the stack, and its key is the site; or
 * the path, for a context or an async span. The first cache line is all that beginning a span reads. */
struct node {
    struct link link;
    struct node_record *record;
    uint64_t alarm_ticks; /* a longer span takes the slow path */
    uint64_t watch_ticks; /* so does a begin from this time on */
    uint32_t ref;
    bool fast;
    bool kept : 1, scattered : 1; /* in one byte, for one test. A scattered node is one of too many for the caches */
    uint16_t countdown; /* unless it is fast, the runs until the next window or sample, which takes the slow path */
    bool sampled;
    struct node *successor; /* while it is fast and not kept, the sibling that LAPSE_NEXT last began; else the root */
    const struct lapse_path *path;
    _Atomic uint32_t *octaves[TICK_OCTAVES];
    _Atomic uint32_t **carries;
    struct node *older, *next_fast, *baseline;
    struct watch *watch;
    uint64_t long_ticks; /* a longer span matters to a deadline above it */
    uint64_t deadline_ticks;
    struct gear_window window;
    struct sampler *sampler;
    struct bin_record *bins;
    struct node *next_in_bin, *next_in_phase; /* on the thread's lists of the nodes that have run in each */
    struct phase_share *shares;
    struct phased phased; /* how much of its figures those hold */
    bool in_bin, stays_in_bin, in_phase, in_fast_list;
    bool off;          /* its key is then changed, so that the hot path does not find it */
    bool always_timed; /* it has had a child, or been a team's */
    uint32_t flags, newest_octave;
    bool tagged; /* it is kept and has had a tag, which only the slow path writes */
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
    bool counted;                  /* such a frame is a run that sampling skips, rather than one that is not recorded */
    uint64_t reviewed_begin_ticks; /* its begin at the last review: if unchanged, it was open then */
    uint64_t tag, tagged_begin_ticks; /* the tag belongs to the frame that has this begin */
};

/* A scope whose parent ended first. Its own end may still come. */
struct strayed_scope {
    lapse_scope token;
    const struct lapse_path *path;
    uint64_t begin_ns;
};

#define STRAYED_SCOPES 64U

/* A thread's place in its queue of kept spans. */
struct keeper {
    struct trace_record *record;
    uint64_t used, last_ticks;
    uint64_t room; /* 0 while the next entry must pair the clocks first */
    struct trace_page *page;
    uint32_t pages;
};

struct frozen {
    struct freeze_record *record;
    uint32_t serial;
};

struct thread_moment {
    uint64_t ticks, ticks_in_spans, spans;
};

/* See record/budget.h. */
struct budget {
    struct sampler *candidates;
    struct thread_moment started, planned;
    int64_t spare_ps;
    uint64_t seed, draws;
};

#define GUESSES 64U

/* Values of `gate` that no pass has. */
#define GATE_BUSY UINT64_MAX           /* inside lapse: a call now comes from a signal handler */
#define GATE_DETOUR (UINT64_MAX - 1)   /* every call takes the slow path */
#define GATE_COUNTING (UINT64_MAX - 2) /* a run that sampling skips is open, and has no frame until it needs one */

struct thread {
    /* The hot path runs only while this equals the process's pass. Atomic for signal handlers alone. */
    _Atomic uint64_t gate;
    const _Atomic uint64_t *process_pass;
    struct frame *top;
    uint64_t token_salt;
    struct thread_record *record;
    struct node *unfolded; /* of the latest finished span */
    uint64_t unfolded_ticks, unfolded_self_ticks;
    struct index index;
    uint64_t reviewed_ticks, alarm_interval_ticks; /* a span that ends later than their sum takes the slow path */
    uint64_t pass;                                 /* the last that it has caught up with */
    lapse_scope counted_token; /* of the skipped run that has no frame; TOKEN_UNTIMED if there is none */
    struct node *counted;
    struct keeper keeper;

    struct node *guesses[GUESSES]; /* by site id, a node that is sampled and in the open bin; else the root */

    struct budget budget;
    uint64_t generation, review_interval_ticks;
    uint64_t reviewed_spans, carried_spans; /* how many it had finished at the last review, and the last carry */
    uint64_t bin_edge, edge_ticks;
    uint32_t bin_rows;
    struct node *bin_nodes, *phase_nodes;
    struct lapse_site *phase;
    uint64_t epoch, rule_epoch, paused_ns, reset_ns; /* of the control, as it last applied that */
    bool on_system_clock, paused, calibrating, exiting;
    uint32_t number, reviews, event_records;
    uint64_t excess_depth;              /* open spans that have no frame */
    struct clock_pair reviewed, anchor; /* the anchor is the first pair since the last jump */
    struct node *newest_node, *fast_nodes;
    struct pool pool;
    struct record_cursor cursor;
    uint32_t strayed_count;
    struct strayed_scope strayed[STRAYED_SCOPES];
    struct watch *watches;
    struct frozen frozen[2 * MOST_MISSES];
    struct finished_span long_spans[LONG_SPANS];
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

/* The tag of the innermost open span that has one, down to depth `outermost`; else NO_TAG. */
uint64_t thread_tag(const struct thread *thread, uint32_t outermost);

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

static inline void thread_forget_guesses(struct thread *thread)
{
    for (size_t guess = 0; guess < GUESSES; guess++)
        thread->guesses[guess] = &thread->root;
}

/* The time in finished spans that no open span is timing. */
static inline uint64_t thread_ticks_in_spans(const struct thread *thread)
{
    uint64_t ticks = peek(thread->stack->open->child_ticks);

    for (const struct frame *frame = thread->stack + 1; frame <= thread->top && frame->token == TOKEN_UNTIMED; frame++)
        ticks += peek(frame->open->child_ticks);
    return ticks;
}

static inline void *thread_take_record(struct thread *thread, size_t bytes, uint32_t *ref)
{
    return record_take(&this_process->segment, &thread->cursor, bytes, ref);
}

#endif
