#include "record/team.h"

#include <string.h>

#include "record/publish.h"
#include "record/stack.h"
#include "record/steps.h"
#include "segment/control.h"

#define RUNS_IN_FLIGHT 256U
#define LISTED_TEAMS 256

struct team_slot {
    /* The low half of a run's number, and how many members have finished it. Its exchanges publish the cells. */
    _Alignas(CACHE_LINE_BYTES) _Atomic uint64_t state;
    _Atomic(const struct lapse_path *) path;
};

struct team_cell {
    _Atomic uint64_t run_after, ns; /* the first is the low half of the run's number, plus one */
};

struct lapse_team {
    uint32_t members;
    uint64_t generation; /* a forked child leaves its parent's unfinished runs alone */
    struct team_slot slots[RUNS_IN_FLIGHT];
    struct team_cell cells[]; /* a row of RUNS_IN_FLIGHT for each member, which alone writes it */
};

struct handle {
    lapse_team *team;
    lapse_scope scope;
    uint64_t run, member;
};

_Static_assert(sizeof(struct handle) == sizeof(lapse_team_span), "the handle fills the public struct");

/* Whoever takes a team out of its place by an exchange may close its runs. */
static _Atomic(lapse_team *) listed[LISTED_TEAMS];

static const char team_owner;

struct team_link {
    struct link link;
    struct team_record *record;
};

static struct team_record *record_for(struct thread *thread, const struct lapse_path *path)
{
    struct link link = {.owner = &team_owner, .key = path, .hash = salt_of(path->id)};
    struct team_link *known = index_find(&thread->index, link.owner, link.key, link.hash);

    if (known)
        return known->record;
    known = path_publish(thread, path) ? pool_take(&thread->pool, sizeof *known) : NULL;
    if (!known)
        return NULL;
    *known = (struct team_link){link, thread_take_record(thread, sizeof *known->record, NULL)};
    index_add(&thread->index, &thread->pool, &known->link);
    if (known->record) {
        known->record->path = path->id;
        record_publish(&known->record->record, RECORD_TEAM);
    }
    return known->record;
}

static void add_member(lapse_team_run *run, uint32_t member, uint64_t ns)
{
    if (run->finished++ == 0 || ns > run->slowest_ns) {
        run->lost_ns += (ns - run->slowest_ns) * (run->finished - 1);
        run->slowest_ns = ns;
        run->slowest_member = member;
    } else {
        run->lost_ns += run->slowest_ns - ns;
    }
}

static void record_run(struct thread *thread, const struct lapse_path *path, const lapse_team_run *run,
                       uint32_t members)
{
    struct team_record *record = path ? record_for(thread, path) : NULL;

    if (!record) {
        process_count_dropped(1);
        return;
    }
    if (peek(record->reset_ns) != thread->reset_ns) {
        for (size_t field = 0; field < TEAM_FIELDS; field++)
            poke(record->fields[field], 0);
        poke(record->reset_ns, thread->reset_ns);
    }
    owner_add(record->fields[TEAM_SLOWEST_NS], run->slowest_ns);
    owner_add(record->fields[TEAM_LOST_NS], run->lost_ns);
    owner_add(record->fields[TEAM_WORK_NS], run->slowest_ns * run->finished - run->lost_ns);
    owner_add(record->fields[TEAM_FINISHED], run->finished);
    owner_add(record->fields[TEAM_SHORT_RUNS], run->finished < members);
    poke(record->fields[TEAM_LONGEST_NS], GREATER(own(record->fields[TEAM_LONGEST_NS]), run->slowest_ns));
    poke(record->fields[TEAM_MEMBERS], GREATER(own(record->fields[TEAM_MEMBERS]), members));
    if (run->slowest_member < TEAM_NAMED_MEMBERS)
        owner_add(record->fields[TEAM_CAUSED_NS + run->slowest_member], run->lost_ns);
    owner_add(record->fields[TEAM_RUNS], 1);
}

void team_add(const struct lapse_path *parent, struct lapse_site *site, const uint64_t *work_ns, uint32_t members)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();
    lapse_team_run run = {0};

    if (!thread)
        return;
    for (uint32_t member = 0; member < members; member++)
        if (work_ns[member] != UINT64_MAX)
            add_member(&run, member, work_ns[member]);
    if (run.finished > 0 && !thread->paused && control_allows(process_control(), site_shown_name(site)))
        record_run(thread, path_get(parent, site), &run, members);
    thread_leave(thread);
}

static size_t team_bytes(uint32_t members)
{
    return sizeof(lapse_team) + (size_t)members * RUNS_IN_FLIGHT * sizeof(struct team_cell);
}

lapse_team *team_new(uint32_t members)
{
    KEEP_ERRNO;
    bool possible = members > 0 && members <= THREAD_LIMIT && process_open();
    lapse_team *team = possible ? pages_map(team_bytes(members)) : NULL;

    if (!team)
        return NULL;
    pages_touch(team, team_bytes(members));
    team->members = members;
    team->generation = peek(this_process->generation);
    for (size_t place = 0; place < LISTED_TEAMS; place++) {
        lapse_team *empty = NULL;

        if (atomic_compare_exchange_strong(&listed[place], &empty, team))
            break;
    }
    return team;
}

static lapse_team_run gather(const lapse_team *team, uint32_t run)
{
    lapse_team_run result = {0};

    for (uint32_t member = 0; member < team->members; member++) {
        const struct team_cell *cell = &team->cells[(size_t)member * RUNS_IN_FLIGHT + run % RUNS_IN_FLIGHT];

        if (peek(cell->run_after) == (uint64_t)run + 1)
            add_member(&result, member, peek(cell->ns));
    }
    return result;
}

static bool is_unfinished(const lapse_team *team, uint64_t state)
{
    return (uint32_t)state > 0 && (uint32_t)state < team->members;
}

/* Closes the run in a slot as it stands, unless another thread changes it first. */
static void close_slot(struct thread *thread, lapse_team *team, struct team_slot *slot, uint64_t state)
{
    lapse_team_run run = gather(team, (uint32_t)(state >> 32));
    const struct lapse_path *path = peek(slot->path);

    if (atomic_compare_exchange_strong(&slot->state, &state, state >> 32 << 32 | team->members) && run.finished > 0)
        record_run(thread, path, &run, team->members);
}

static void close_runs(lapse_team *team)
{
    struct thread *thread = team->generation == peek(this_process->generation) ? thread_enter() : NULL;

    for (struct team_slot *slot = team->slots; thread && slot < team->slots + RUNS_IN_FLIGHT; slot++) {
        uint64_t state = atomic_load(&slot->state);

        if (is_unfinished(team, state))
            close_slot(thread, team, slot, state);
    }
    if (thread)
        thread_leave(thread);
}

static _Atomic bool exiting;

void team_free(lapse_team *team)
{
    KEEP_ERRNO;

    for (size_t place = 0; place < LISTED_TEAMS; place++) {
        lapse_team *expected = team;

        atomic_compare_exchange_strong(&listed[place], &expected, NULL);
    }
    close_runs(team);
    /* Pairs with the store in teams_close_all(), which may have taken it just now. */
    if (!atomic_load(&exiting))
        pages_unmap(team, team_bytes(team->members));
}

void teams_close_all(void)
{
    atomic_store(&exiting, true);
    for (size_t place = 0; place < LISTED_TEAMS; place++) {
        lapse_team *team = atomic_exchange(&listed[place], NULL);

        if (team)
            close_runs(team);
    }
}

lapse_team_span team_begin(lapse_team *team, uint32_t member, uint64_t run, struct lapse_site *site)
{
    struct handle handle = {team, stack_begin_timed(site), run, member};
    lapse_team_span span;

    memcpy(&span, &handle, sizeof span);
    return span;
}

/* Returns whether this member was the last. */
static bool report(struct thread *thread, const struct handle *handle, const struct lapse_path *path, uint64_t ns)
{
    lapse_team *team = handle->team;
    uint32_t run = (uint32_t)handle->run;
    struct team_slot *slot = &team->slots[run % RUNS_IN_FLIGHT];
    struct team_cell *cell = &team->cells[handle->member * RUNS_IN_FLIGHT + run % RUNS_IN_FLIGHT];

    for (;;) {
        uint64_t state = atomic_load(&slot->state);
        bool same_run = state >> 32 == run, unfinished = is_unfinished(team, state);

        if (unfinished && !same_run && (int32_t)(run - (uint32_t)(state >> 32)) < 0) {
            process_count_dropped(1); /* the others are too far ahead */
            return false;
        }
        if (unfinished && !same_run) {
            close_slot(thread, team, slot, state);
            continue;
        }
        uint32_t finished = unfinished ? (uint32_t)state + 1 : 1;

        poke(cell->ns, ns);
        poke(cell->run_after, (uint64_t)run + 1);
        poke(slot->path, path);
        if (atomic_compare_exchange_strong(&slot->state, &state, (uint64_t)run << 32 | finished))
            return finished == team->members;
    }
}

int team_end(lapse_team_span *span, lapse_team_run *result)
{
    KEEP_ERRNO;
    struct handle handle;

    memcpy(&handle, span, sizeof handle);
    *span = (lapse_team_span){{0}};

    struct thread *thread = handle.scope ? thread_enter() : NULL;

    if (!thread)
        return 0;

    const struct node *node = stack_end_scope(thread, handle.scope);
    bool counts = node && handle.team && handle.member < handle.team->members;
    uint64_t ns = ticks_to_ns(thread->unfolded_ticks, peek(this_process->rate));
    bool last = counts && report(thread, &handle, node->path, ns);

    if (node && !counts)
        process_count_dropped(1);
    if (last) {
        lapse_team_run run = gather(handle.team, (uint32_t)handle.run);

        record_run(thread, node->path, &run, handle.team->members);
        if (result)
            *result = run;
    }
    thread_leave(thread);
    return last;
}
