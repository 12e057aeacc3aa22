/* LLVM's runtime tells a worker that its closing barrier is over only when the next region starts. So the worker
 * spends that wait here, on its way into the barrier, where it sees the last member arrive. The runtime would have
 * kept it until then anyway, except to run tasks: so it is let go as soon as there is one. */
#ifndef LAPSE_OPENMP_MUSTER_H
#define LAPSE_OPENMP_MUSTER_H

#include <stdbool.h>
#include <stdint.h>

/* Starts as zeros. A team's barriers are numbered from 1. */
struct muster {
    _Atomic uint32_t arrivals;     /* at all barriers so far; it may wrap */
    _Atomic uint32_t task_barrier; /* the latest barrier before which a task was made */
    _Atomic uint32_t news;         /* the futex that sleepers wait on */
    _Atomic uint32_t sleepers;
};

void muster_arrive(struct muster *muster, uint32_t barrier, uint32_t team_size);
void muster_note_task(struct muster *muster, uint32_t barrier);

/* Spins for `spin_ns`, then sleeps. Returns true if the barrier has nothing left to wait for. */
bool muster_wait(struct muster *muster, uint32_t barrier, uint32_t team_size, uint64_t spin_ns);

#endif
