/* The tool that LLVM's runtime finds through OMP_TOOL_LIBRARIES.
 *
 * The data of an implicit task points to its member, if the team has several; that of any other task is null.
 * A worker's last callbacks come after its region has been freed, so those must not follow the pointer. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <omp-tools.h>

#include "gomp_team.h"
#include "region.h"
#include "symbols/objects.h"

#define DEFAULT_BLOCK_TIME_MS 200
#define MOST_NESTED 64

/* Values of ompt_sync_region_t. Some headers lack the later ones, and others deprecate the earlier. */
enum {
    SYNC_BARRIER = 1,
    SYNC_IMPLICIT = 2,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP = 6,
    SYNC_REDUCTION = 7,
    SYNC_IMPLICIT_PARALLEL = 9
};

/* Set while the runtime initialises, before any region. */
static struct object runtime_library; /* empty if the runtime is linked into something else */
static bool may_hold_workers;
static uint64_t spin_ns;

/* The regions that this thread has begun and not ended; NULL for one that is not recorded. LLVM moves the data of
 * serialised regions about, so their ends are matched here. */
static _Thread_local struct region *begun[MOST_NESTED];
static _Thread_local uint32_t depth;

static struct region *innermost_begun(void)
{
    return depth > 0 && depth <= MOST_NESTED ? begun[depth - 1] : NULL;
}

/* The runtime makes teams for its own ends, such as its helper threads. A nested region seems to be one of those if
 * it is started by a tail call. */
static bool is_programs_own(int flags, const void *caller, const struct member *outer)
{
    if (!caller || ((unsigned)flags & ompt_parallel_league))
        return false;
    return outer || !object_holds(&runtime_library, (uintptr_t)caller);
}

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel, unsigned requested,
                              int flags, const void *caller)
{
    int saved_errno = errno;
    struct region *enclosing = innermost_begun();
    struct member *outer = enclosing ? enclosing->members : task ? task->ptr : NULL;
    bool wanted = depth < MOST_NESTED && !gomp_team_is_starting() && is_programs_own(flags, caller, outer);

    (void)frame;
    parallel->ptr = wanted ? region_begin((struct code_place){.address = (uintptr_t)caller}, requested, outer) : NULL;
    if (depth < MOST_NESTED)
        begun[depth] = parallel->ptr;
    else
        lapse_note("OpenMP regions nested over 64 deep are not recorded.");
    depth++;
    errno = saved_errno;
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags, const void *caller)
{
    struct region *region = innermost_begun();

    (void)parallel, (void)task, (void)flags, (void)caller;
    depth -= depth > 0;
    if (region)
        region_end(region);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                             unsigned team_size, unsigned number, int flags)
{
    task->ptr = NULL;
    if (endpoint != ompt_scope_begin || ((unsigned)flags & ompt_task_initial))
        return;

    struct region *region = number == 0 ? innermost_begun() : parallel->ptr;
    struct member *member = region ? member_join(region, number, team_size) : NULL;

    task->ptr = team_size > 1 ? member : NULL;
}

/* Before OpenMP 5.1, all that marks a worker's closing barrier is that no code called it. */
static bool closes_region(int kind, const void *caller)
{
    return kind == SYNC_IMPLICIT_PARALLEL || (!caller && (kind == SYNC_BARRIER || kind == SYNC_IMPLICIT));
}

static void arrive(struct member *member, bool closing)
{
    struct muster *muster = &member->region->muster;
    uint32_t barrier = member->barriers_passed + 1;

    member_wait(member);
    muster_arrive(muster, barrier, member->team_size);
    if (closing && member->number > 0)
        member_leave(member, may_hold_workers && muster_wait(muster, barrier, member->team_size, spin_ns));
}

static void on_sync_wait(ompt_sync_region_t sync, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                         ompt_data_t *task, const void *caller)
{
    int kind = (int)sync;

    /* The end of a closing barrier comes without its region. */
    if (!parallel || !task || !task->ptr || kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP || kind == SYNC_REDUCTION)
        return;
    if (endpoint == ompt_scope_begin)
        arrive(task->ptr, closes_region(kind, caller));
    else if (kind != SYNC_IMPLICIT_PARALLEL)
        member_resume(task->ptr);
}

/* A task that another task makes needs no note: its first ancestor was noted, and before the same barrier. */
static void on_task_create(ompt_data_t *creator, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                           int has_dependences, const void *caller)
{
    struct member *member = creator ? creator->ptr : NULL;

    (void)frame, (void)flags, (void)has_dependences, (void)caller;
    task->ptr = NULL;
    if (member)
        muster_note_task(&member->region->muster, member->barriers_passed + 1);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    (void)status;
    if (!prior || !next)
        return;

    struct member *resumed = next->ptr;

    if (prior->ptr)
        member_begin_task(prior->ptr);
    else if (resumed && resumed->activity == IN_TASK)
        member_end_task(resumed);
}

static bool variable_starts_with(const char *name, const char *start)
{
    const char *value = getenv(name);

    return value && strncasecmp(value, start, strlen(start)) == 0;
}

/* How long the runtime would spin before it slept. It cannot be asked while it initialises. */
static uint64_t block_time_ns(void)
{
    const char *setting = getenv("KMP_BLOCKTIME");
    char *unit;

    if (!setting)
        return variable_starts_with("OMP_WAIT_POLICY", "p")   ? 0
               : variable_starts_with("OMP_WAIT_POLICY", "a") ? UINT64_MAX
                                                              : DEFAULT_BLOCK_TIME_MS * UINT64_C(1000000);

    uint64_t amount = strtoull(setting, &unit, 10);

    return unit == setting ? UINT64_MAX : amount * (*unit == 'u' ? 1000 : 1000000);
}

/* Members of a cancelled team pass different numbers of barriers, which a muster cannot follow. */
static bool cancellation_may_be_on(void)
{
    return getenv("OMP_CANCELLATION") && !variable_starts_with("OMP_CANCELLATION", "f");
}

static int initialize(ompt_function_lookup_t look_up, int device, ompt_data_t *tool)
{
    ompt_set_callback_t set = (ompt_set_callback_t)look_up("ompt_set_callback");
    struct object runtime = object_at((uintptr_t)look_up);

    (void)device, (void)tool;
    if (!set || set(ompt_callback_sync_region_wait, (ompt_callback_t)on_sync_wait) != ompt_set_always) {
        lapse_note("OpenMP is not recorded: this runtime was built without the OMPT events for barriers.");
        return 0;
    }
    if (strstr(basename(runtime.path), "omp"))
        runtime_library = runtime;
    may_hold_workers = runtime_library.end && !cancellation_may_be_on();
    spin_ns = block_time_ns();
    set(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin);
    set(ompt_callback_parallel_end, (ompt_callback_t)on_parallel_end);
    set(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
    set(ompt_callback_task_create, (ompt_callback_t)on_task_create);
    set(ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule);
    return 1;
}

static void finalize(ompt_data_t *tool)
{
    (void)tool;
}

__attribute__((visibility("default"))) ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    bool needs_archer = dlsym(RTLD_DEFAULT, "__tsan_init") != NULL;

    (void)version, (void)runtime;
    dlerror();
    if (needs_archer) {
        lapse_note("OpenMP is not recorded through OMPT: ThreadSanitizer needs the runtime's one tool to be Archer.");
        return NULL;
    }
    return regions_start() ? &tool : NULL;
}
