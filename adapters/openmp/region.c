#include "region.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/dynamic.h"
#include "symbols/lines.h"

static lapse_site *barrier_site, *task_site, *naming_site;

static void start_once(void)
{
    lines_start();
    barrier_site = lapse_site_get("barrier", &(lapse_site_options){.kind = LAPSE_WAIT, .category = "openmp"});
    task_site = lapse_site_get("task", &(lapse_site_options){.kind = LAPSE_COMPUTE, .category = "openmp"});
    naming_site = lapse_site_get("(naming a region)", &(lapse_site_options){.category = "openmp"});
}

static int is_llama(struct dl_phdr_info *info, size_t size, void *unused)
{
    struct object object = object_from(info);
    struct dynamic dynamic = dynamic_of(&object);

    (void)size, (void)unused;
    return dynamic_defines(&dynamic, "llama_decode");
}

bool regions_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!lapse_recording())
        return false;
    /* Not even the regions of its BLAS: with ggml's own unseen, their workers would seem idle for most of the run. */
    if (dl_iterate_phdr(is_llama, NULL)) {
        lapse_note("OpenMP is not recorded beside llama.cpp, whose barriers would slow each token. "
                   "`lapse run --llm-ops` shows how its threads wait.");
        return false;
    }
    pthread_once(&once, start_once);
    return true;
}

/* Naming can take milliseconds, which are not the work of an enclosing span or region. */
static lapse_site *name_region(struct code_place place, struct member *outer)
{
    if (!lapse_context())
        return names_add(place, !outer);

    uint64_t begin_ns = lapse_now_ns();
    lapse_scope scope = lapse_scope_begin(naming_site);
    lapse_site *site = names_add(place, !outer);

    lapse_scope_end(scope);
    if (outer)
        outer->since_ns += lapse_now_ns() - begin_ns;
    return site;
}

struct region *region_begin(struct code_place place, uint32_t most_members, struct member *outer)
{
    lapse_site *site = names_find(place);
    /* After the members comes the list of their times that lapse_team_add() takes. */
    size_t bytes = sizeof(struct region) + most_members * (sizeof(struct member) + sizeof(uint64_t));
    void *memory;

    if (most_members == 0 || posix_memalign(&memory, CACHE_LINE_BYTES, bytes) != 0) {
        lapse_note("Some OpenMP regions are not recorded: there was no memory for them.");
        return NULL;
    }
    struct region *region = memset(memory, 0, bytes);

    region->site = site ? site : name_region(place, outer);
    region->parent = lapse_context();
    region->capacity = most_members;
    return region;
}

static void open_spans(struct member *member)
{
    member->context = member->number > 0 ? lapse_context_enter(member->region->parent) : 0;
    member->span = lapse_scope_begin(member->region->site);
    member->inside = lapse_context();
    member->left = false;
    member->unseen_from_ns = 0;
}

static void end_scope(lapse_scope *scope)
{
    if (*scope)
        lapse_scope_end(*scope);
    *scope = 0;
}

static void start_work(struct member *member, enum activity activity)
{
    member->activity = activity;
    member->since_ns = lapse_now_ns();
}

/* Returns how long the member worked. */
static uint64_t stop_work(struct member *member)
{
    uint64_t worked_ns = lapse_now_ns() - member->since_ns;

    member->work_ns += worked_ns;
    member->activity = WAITING;
    return worked_ns;
}

struct member *member_join(struct region *region, uint32_t number, uint32_t team_size)
{
    if (team_size > region->capacity || number >= team_size) {
        lapse_note("Some OpenMP regions are not recorded: their teams were larger than the runtime announced.");
        return NULL;
    }
    struct member *member = &region->members[number];

    member->region = region;
    member->number = number;
    member->team_size = team_size;
    open_spans(member);
    start_work(member, WORKING);
    return member;
}

void member_wait(struct member *member)
{
    stop_work(member);
    member->interlude = lapse_scope_begin(barrier_site);
}

void member_resume(struct member *member)
{
    end_scope(&member->interlude);
    if (member->left)
        open_spans(member);
    member->barriers_passed++;
    start_work(member, WORKING);
}

bool member_begin_task(struct member *member)
{
    if (member->activity != WAITING)
        return false;
    end_scope(&member->interlude);
    if (member->left)
        member->context = lapse_context_enter(member->inside);
    member->interlude = lapse_scope_begin(task_site);
    start_work(member, IN_TASK);
    return true;
}

void member_end_task(struct member *member)
{
    uint64_t worked_ns = stop_work(member);

    end_scope(&member->interlude);
    if (member->left) {
        end_scope(&member->context);
        member->unseen_from_ns += member->unseen_from_ns ? worked_ns : 0;
    } else {
        member->interlude = lapse_scope_begin(barrier_site);
    }
}

void member_leave(struct member *member, bool wait_is_over)
{
    end_scope(&member->interlude);
    end_scope(&member->span);
    end_scope(&member->context);
    member->left = true;
    member->unseen_from_ns = wait_is_over ? 0 : lapse_now_ns();
}

static void add_unseen_wait(const struct member *member, uint64_t end_ns)
{
    static atomic_flag noted = ATOMIC_FLAG_INIT;

    lapse_span_add(member->inside, barrier_site, member->unseen_from_ns, end_ns, 0);
    /* Relaxed: it only spares repeats. */
    if (!atomic_flag_test_and_set_explicit(&noted, memory_order_relaxed))
        lapse_note("Some waits at the end of OpenMP regions were timed by the thread that started the region. They "
                   "are in the totals of `barrier`, but in no thread's own time.");
}

void region_end(struct region *region)
{
    struct member *primary = &region->members[0];
    uint64_t *work_ns = (uint64_t *)&region->members[region->capacity];
    uint64_t end_ns = lapse_now_ns();

    if (primary->activity == WORKING)
        stop_work(primary);
    member_leave(primary, true);
    for (uint32_t number = 0; number < primary->team_size; number++) {
        const struct member *member = &region->members[number];

        work_ns[number] = member->activity == WAITING ? member->work_ns : UINT64_MAX;
        if (member->unseen_from_ns)
            add_unseen_wait(member, end_ns);
    }
    lapse_team_add(region->parent, region->site, work_ns, primary->team_size);
    free(region);
}
