/* A thread's record of the instrumented functions that it is in. The compiler's hooks do not always pair up, so each
 * frame notes its place on the real stack, by which those that were abandoned are told from those that still run. */
#ifndef LAPSE_FUNCTIONS_FRAMES_H
#define LAPSE_FUNCTIONS_FRAMES_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

#include <lapse/lapse.h>

#include "adapter.h"

#pragma GCC visibility push(hidden)

/* The `stack` of a frame that is free or half made, as fresh memory has it. */
#define UNUSED 0

/* That of the root, and of the frame that a coroutine's stand on. Whatever runs is inside such a frame. */
#define ABOVE_ALL UINTPTR_MAX
#define NO_FUNCTION ((struct frame){.stack = ABOVE_ALL, .function = UINTPTR_MAX})

struct frame {
    uintptr_t stack; /* the stack pointer at its hook; an inlined function has that of the frame below */
    uintptr_t function, returns_to, hook_site;
    uint64_t hook_bits; /* a bit for its hook site, and for each of those that it is inlined into */
    lapse_scope scope;  /* 0 if it has no span */
};

struct thread {
    /* A signal handler may move it, but puts it back; and frames never move. While they are closed to the hooks, it
     * points to an unused frame that is not one of them. */
    struct frame *top;

    struct frame *last, *root;
    struct frame *parked;    /* the top, while the frames are closed */
    struct frame *coroutine; /* the frame under those of the coroutine that runs; NULL on the thread's own stack */
    uintptr_t left_own_stack_at;
    size_t excess; /* how many open functions found no room */
    unsigned exit_rounds;
    bool is_muted; /* the hooks do nothing */
};

extern _Thread_local __attribute__((tls_model("initial-exec"))) struct thread this_thread;

/* Returns false if threads cannot be given frames. */
bool frames_start(void);

/* Closes the frames to signal handlers, and returns the top. Returns NULL if they were closed already, or if the thread
 * has none and can get none. */
struct frame *frames_take(void);
void frames_give_back(struct frame *top);

/* frames_take() for a jump, which may leave a signal handler that interrupted lapse. */
struct frame *frames_seize(void);

/* Puts a frame on `top`, begins its span at `site`, and returns it. */
struct frame *frames_push(struct frame *top, struct frame model, lapse_site *site);

/* Ends the frames above `kept`, and returns that. */
struct frame *frames_end_above(struct frame *top, struct frame *kept);

/* Returns the innermost frame that is still there when the stack pointer is back at `stack`, with its inlined ones. */
static inline struct frame *frames_at_or_above(struct frame *top, uintptr_t stack)
{
    while (top->stack < stack)
        top--;
    return top;
}

/* Returns the frame of the function that `frame` is inlined into, or else `frame`. */
static inline struct frame *frames_host_of(struct frame *frame)
{
    while (frame->stack != ABOVE_ALL && frame[-1].stack == frame->stack)
        frame--;
    return frame;
}

/* Between these two the thread gets no signal and is not cancelled. The functions that it runs, such as a program's
 * own strlen, were called by lapse and are not recorded. */
struct own_work {
    sigset_t mask;
    struct frame *top;
    int cancel_state, saved_errno;
    bool was_muted;
};

void own_work_begin(struct own_work *work);
void own_work_end(const struct own_work *work);

#pragma GCC visibility pop

#endif
