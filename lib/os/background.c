#include "os/background.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/clock.h"

#define STACK_BYTES ((size_t)512 << 10)

#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#define CLOSE_IN_OWN_TABLE 2U /* CLOSE_RANGE_UNSHARE */

static cpu_set_t first_cores;

void background_remember_cores(void)
{
    sched_getaffinity(0, sizeof first_cores, &first_cores);
}

static bool is_real_time(void)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;

    return policy != SCHED_OTHER && policy != SCHED_BATCH && policy != SCHED_IDLE;
}

/* The kernel narrows the result to what is online and allowed. */
static cpu_set_t suitable_cores(void)
{
    cpu_set_t own, others;

    if (!is_real_time() || sched_getaffinity(0, sizeof own, &own) != 0)
        return first_cores;
    CPU_XOR(&others, &first_cores, &own);
    CPU_AND(&others, &others, &first_cores);
    if (CPU_COUNT(&others) > 0)
        return others;
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (!CPU_ISSET(core, &own))
            CPU_SET(core, &others);
    return others;
}

static void move_to(const cpu_set_t *cores)
{
    if (sched_setaffinity(0, sizeof *cores, cores) != 0)
        sched_setaffinity(0, sizeof first_cores, &first_cores);
}

void background_step_aside(void)
{
    if (!is_real_time())
        return;
    background_remember_cores();

    cpu_set_t cores = suitable_cores();

    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    move_to(&cores);
}

static void *run(void *argument)
{
    struct background *background = argument;

    /* In a table of its own, no file that it opens can take a number that the program expects, or be closed by it. */
    syscall(SYS_close_range, 0U, ~0U, CLOSE_IN_OWN_TABLE);
    prctl(PR_SET_NAME, "lapse helper");
    background->work(background->context);
    return NULL;
}

static int create(struct background *background, pthread_attr_t *attributes, size_t stack_bytes)
{
    if (stack_bytes)
        pthread_attr_setstacksize(attributes, stack_bytes);
    pthread_attr_setinheritsched(attributes, is_real_time() ? PTHREAD_EXPLICIT_SCHED : PTHREAD_INHERIT_SCHED);
    pthread_attr_setschedpolicy(attributes, SCHED_OTHER);
    pthread_attr_setschedparam(attributes, &(struct sched_param){0});
    /* Set from here, since a thread that is born on a busy real-time core never gets to move itself. */
    pthread_attr_setaffinity_np(attributes, sizeof background->cores, &background->cores);

    int error = pthread_create(&background->thread, attributes, run, background);

    if (error == EINVAL && pthread_attr_setaffinity_np(attributes, sizeof first_cores, &first_cores) == 0)
        error = pthread_create(&background->thread, attributes, run, background);
    return error;
}

int background_start(struct background *background, void (*work)(void *context), void *context)
{
    /* The program's thread-local storage comes out of the stack, so a small one may be refused. */
    static const size_t stack_sizes[] = {STACK_BYTES, 0};
    sigset_t all, before;
    int error = EINVAL;

    background->work = work;
    background->context = context;
    background->cores = suitable_cores();
    poke(background->stopping, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (size_t index = 0; index < COUNT_OF(stack_sizes) && error == EINVAL; index++) {
        pthread_attr_t attributes;

        pthread_attr_init(&attributes);
        error = create(background, &attributes, stack_sizes[index]);
        pthread_attr_destroy(&attributes);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -error;
}

/* Relaxed, here and below: the flag carries nothing, and the join orders the rest. */
bool background_sleep(struct background *background, uint64_t ns)
{
    struct timespec time = {.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};

    syscall(SYS_futex, &background->stopping, FUTEX_WAIT_PRIVATE, 0, &time, NULL, 0);
    return !peek(background->stopping);
}

void background_stop(struct background *background)
{
    poke(background->stopping, 1);
    syscall(SYS_futex, &background->stopping, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    pthread_join(background->thread, NULL);
}
