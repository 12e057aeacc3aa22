/* Every atomic here is sequentially consistent. A sleeper counts itself and then reads the state, while a waker
 * changes the state and then reads the count: so one of them sees the other. */
#include "muster.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <lapse/lapse.h>

/* Should a runtime need a worker for something that it does not report, the program is delayed but goes on. */
#define LONGEST_HOLD_NS UINT64_C(10000000000)
#define POLLS_PER_YIELD 256

static void wake_sleepers(struct muster *muster)
{
    if (atomic_load(&muster->sleepers) > 0) {
        atomic_fetch_add(&muster->news, 1);
        syscall(SYS_futex, &muster->news, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}

void muster_arrive(struct muster *muster, uint32_t barrier, uint32_t team_size)
{
    if (atomic_fetch_add(&muster->arrivals, 1) + 1 == barrier * team_size)
        wake_sleepers(muster);
}

void muster_note_task(struct muster *muster, uint32_t barrier)
{
    if (atomic_load(&muster->task_barrier) != barrier) {
        atomic_store(&muster->task_barrier, barrier);
        wake_sleepers(muster);
    }
}

static bool all_arrived(struct muster *muster, uint32_t barrier, uint32_t team_size)
{
    return (int32_t)(atomic_load(&muster->arrivals) - barrier * team_size) >= 0;
}

static bool may_go(struct muster *muster, uint32_t barrier, uint32_t team_size)
{
    return all_arrived(muster, barrier, team_size) || atomic_load(&muster->task_barrier) == barrier;
}

static void spin(struct muster *muster, uint32_t barrier, uint32_t team_size)
{
    for (int poll = 0; poll < POLLS_PER_YIELD; poll++)
        if (may_go(muster, barrier, team_size))
            return;
    sched_yield();
}

static void doze(struct muster *muster, uint32_t barrier, uint32_t team_size)
{
    uint32_t news = atomic_load(&muster->news);

    atomic_fetch_add(&muster->sleepers, 1);
    if (!may_go(muster, barrier, team_size))
        syscall(SYS_futex, &muster->news, FUTEX_WAIT_PRIVATE, news, &(struct timespec){.tv_sec = 1}, NULL, 0);
    atomic_fetch_sub(&muster->sleepers, 1);
}

bool muster_wait(struct muster *muster, uint32_t barrier, uint32_t team_size, uint64_t spin_ns)
{
    int saved_errno = errno;
    uint64_t begin_ns = lapse_now_ns();

    for (uint64_t held_ns = 0; held_ns < LONGEST_HOLD_NS && !may_go(muster, barrier, team_size);
         held_ns = lapse_now_ns() - begin_ns)
        (held_ns < spin_ns ? spin : doze)(muster, barrier, team_size);
    errno = saved_errno;
    return all_arrived(muster, barrier, team_size) && atomic_load(&muster->task_barrier) != barrier;
}
