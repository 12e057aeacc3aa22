/* A file that the test and every process of a trial map: the faults to inject, and what was seen. It owes nothing to
 * lapse, so it is the witness against which a profile is checked. tests/e2e/fault_rig.py has the same layout.
 * Every access is sequentially consistent. */
#ifndef LAPSE_TESTS_BOARD_H
#define LAPSE_TESTS_BOARD_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define MOST_WORKERS 4

enum role {
    NOBODY,
    PROGRAM,
    COMMAND, /* any `lapse` command */
    BOTH,
};

enum stage {
    NO_STAGE,
    STARTING, /* the program until a span has finished; the launcher until it first waits */
    WAITING,  /* the launcher, between its jobs */
    IN_SPANS,
    DRAINING, /* from asking whether the disk has room until the next sleep */
    SEALING,  /* the program after main; the launcher once the program is gone */
    READING,  /* a command, from its first look at a segment */
};

enum resource {
    MEMORY = 1,
    DESCRIPTORS,
};

struct board {
    /* `delay_ns` after `aimed_role` enters `aimed_stage` for the `aimed_entry`-th time, `victim` gets `signal`. */
    _Atomic int64_t aimed_role, aimed_stage, aimed_entry, delay_ns, victim, signal;
    _Atomic int64_t entries, struck_stage;
    _Atomic int64_t stops_before_write, stops_before_rename; /* the command stops itself, once */
    _Atomic int64_t stage[BOTH], draining[BOTH], pid[BOTH];

    /* Of the requests for `resource` by `refused_role`, those from the first to the last fail, counting from 1. */
    _Atomic int64_t refused_role, resource, first_refused, last_refused;
    _Atomic int64_t requests;

    _Atomic int64_t calendar_step_s, calendar_reads;

    _Atomic int64_t finished[MOST_WORKERS]; /* spans, counted after each has ended */
};

/* The file is named by FAULT_BOARD. Without one, this is a private board on which nothing is asked. */
extern struct board *board;
extern enum role own_role;

void stage_enter(enum stage stage);

/* While set, this thread's requests are the program's own, and are neither counted nor refused. */
extern _Thread_local bool refusals_suspended __attribute__((tls_model("initial-exec")));

/* The function that ours stands in front of. */
#define REAL(name)                                     \
    (__extension__({                                   \
        static _Atomic(void *) known;                  \
        (__typeof__(&(name)))find_real(&known, #name); \
    }))

static inline void *find_real(_Atomic(void *) *known, const char *name)
{
    if (!atomic_load(known))
        atomic_store(known, dlsym(RTLD_NEXT, name));
    return atomic_load(known);
}

#endif
