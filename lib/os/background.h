/* Work that goes on beside the program, and must not be felt by it. */
#ifndef LAPSE_OS_BACKGROUND_H
#define LAPSE_OS_BACKGROUND_H

#include <pthread.h>
#include <sched.h>

#include "os/compiler.h"

/* Notes the cores that the program was started with, before any of its threads pins itself. */
void background_remember_cores(void);

/* Takes the calling thread off a real-time policy, and then off the cores that it had if there are others. */
void background_step_aside(void);

/* Starts zeroed. */
struct background {
    pthread_t thread;
    void (*work)(void *context);
    void *context;
    cpu_set_t cores;
    _Atomic uint32_t stopping;
};

/* Runs `work` on a thread with all signals blocked, no real-time policy, and descriptors of its own where the system
 * allows that. Returns 0 or -errno. */
int background_start(struct background *background, void (*work)(void *context), void *context);

/* For `work`: sleeps, and returns false as soon as it should end. */
bool background_sleep(struct background *background, uint64_t ns);

/* Waits for the thread to end. */
void background_stop(struct background *background);

#endif
