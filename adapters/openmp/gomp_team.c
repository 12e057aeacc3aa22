#include "gomp_team.h"

#include <errno.h>

#include "gomp_tasks.h"
#include "region.h"

/* A thread's part in its innermost recorded region. */
struct role {
    struct member *member;
    const struct gomp_runtime *runtime;
};

static _Thread_local struct role role;
static _Thread_local bool starting;

static uint32_t ask(void (*query)(void))
{
    return (uint32_t)((int (*)(void))query)();
}

/* libgomp's closing barrier is inside the library, where a worker stays until the next region. So the team meets at
 * one of ours just before. A team that can be cancelled must not: libgomp's count of arrivals is void after that. */
static void close_region(struct member *member, const struct gomp_runtime *runtime)
{
    bool may_meet = !ask(runtime->omp_get_cancellation);

    member_wait(member);
    if (may_meet)
        runtime->GOMP_barrier();
    if (member->number > 0)
        member_leave(member, may_meet);
}

/* Member 0 keeps its role, and its spans, until end_region(). */
static void run_member(void *data)
{
    const struct gomp_run *run = data;
    const struct gomp_runtime *runtime = run->runtime;
    uint32_t number = ask(runtime->omp_get_thread_num), team_size = ask(runtime->omp_get_num_threads);
    struct member *member = member_join(run->region, number, team_size);

    starting = false;
    role = (struct role){member, runtime};
    run->body(run->data);
    if (member && team_size > 1)
        close_region(member, runtime);
    if (number > 0)
        role = (struct role){0};
}

static gomp_body *begin_region(struct gomp_run *run, unsigned threads)
{
    int saved_errno = errno;
    struct code_place place = {.address = (uintptr_t)run->body, .is_body = true};

    run->outer_member = role.member;
    run->outer_runtime = role.runtime;
    run->region = region_begin(place, threads ? threads : ask(run->runtime->omp_get_max_threads), role.member);
    starting = run->region != NULL;
    if (ask(run->runtime->omp_get_cancellation))
        lapse_note("With OMP_CANCELLATION, a task that a worker runs at the end of a region counts as waiting.");
    errno = saved_errno;
    return run->region ? run_member : NULL;
}

static void end_region(struct gomp_run *run)
{
    region_end(run->region);
    role = (struct role){run->outer_member, run->outer_runtime};
}

static struct member *begin_barrier(const struct gomp_runtime *runtime)
{
    struct member *member = role.member;

    if (!member || role.runtime != runtime || member->team_size == 1 || member->activity != WORKING)
        return NULL;
    member_wait(member);
    return member;
}

static const struct gomp_runtime *current_runtime(void)
{
    return role.runtime;
}

bool gomp_team_is_starting(void)
{
    return starting;
}

void gomp_team_run_task(gomp_body *body, void *data)
{
    struct member *member = role.member;
    bool interrupts_wait = member && member_begin_task(member);

    body(data);
    if (interrupts_wait)
        member_end_task(member);
}

const struct gomp_hooks *lapse_gomp_start(void)
{
    static const struct gomp_hooks hooks = {
        .region_begin = begin_region,
        .region_end = end_region,
        .barrier_begin = begin_barrier,
        .barrier_end = member_resume,
        .task_body = gomp_task_stand_in,
        .current_runtime = current_runtime,
    };

    return regions_start() ? &hooks : NULL;
}
