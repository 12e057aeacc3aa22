#include "profile/summary.h"

#include "profile/trace.h"

static const struct profile_run *run_of(const struct profile *profile, const struct profile_process *process)
{
    uint32_t index = map_get(&profile->run_ids, process->run_id);

    return index == NO_INDEX ? NULL : &PROFILE_ITEMS(profile, runs, run)[index];
}

static uint64_t end_of(const struct life *life)
{
    return life->start_unix_ns + life->wall_ns;
}

static bool is_main_thread(const struct profile *profile, const struct profile_thread *thread)
{
    return thread->thread_id == profile_process_at(profile, thread->process)->life.pid;
}

struct thread_summary summarise_thread(const struct profile *profile, uint32_t index)
{
    const struct profile_thread *thread = profile_thread_at(profile, index);
    const struct profile_process *process = profile_process_at(profile, thread->process);
    struct thread_summary summary = {.life_ns = subtract_or_zero(thread->end_ns, thread->start_ns)};
    uint128 in_spans_ns = 0;

    if (is_main_thread(profile, thread)) {
        /* The recorder may have been loaded late, but the launcher saw the process start. */
        const struct profile_run *run = run_of(profile, process);
        uint64_t unseen_ns =
            run && run->life.pid == process->life.pid ? subtract_or_zero(run->life.wall_ns, process->life.wall_ns) : 0;

        summary.life_ns = thread->end_ns + unseen_ns;
    }
    for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++) {
        const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[at];

        in_spans_ns += node->flags & NODE_ASYNC ? 0 : node->sums.self_ns + node->sums.open_self_ns;
    }
    summary.in_spans_ns = narrow_or_max(in_spans_ns);
    summary.outside_ns = subtract_or_zero(summary.life_ns, summary.in_spans_ns);
    return summary;
}

static int by_start(const void *left, const void *right)
{
    return ORDER_OF(((const struct life *)left)->start_unix_ns, ((const struct life *)right)->start_unix_ns);
}

static void cover_lives(struct life *whole, struct buffer *lives)
{
    uint64_t covered_until = 0;

    buffer_sort(lives, sizeof(struct life), by_start);
    for (size_t index = 0; index < BUFFER_COUNT(lives, struct life); index++) {
        const struct life *life = &BUFFER_ITEMS(lives, struct life)[index];

        if (index == 0)
            *whole = (struct life){
                .start_unix_ns = life->start_unix_ns, .pid = life->pid, .host = life->host, .command = life->command};
        whole->wall_ns += subtract_or_zero(end_of(life), GREATER(life->start_unix_ns, covered_until));
        whole->cpu_ns += life->cpu_ns;
        whole->peak_bytes = GREATER(whole->peak_bytes, life->peak_bytes);
        covered_until = GREATER(covered_until, end_of(life));
    }
}

static bool is_more_telling(const struct life *life, const struct life *shown)
{
    return !shown || ending_interest(life) > ending_interest(shown);
}

static int summarise_lives(struct summary *summary, const struct profile *profile)
{
    struct buffer lives = {0};
    struct map unlaunched = {0}; /* the ids of runs that no launcher saw */
    const struct life *launched = NULL, *last = NULL, *of_ranks = NULL;

    for (size_t index = 0; index < PROFILE_COUNT(profile, runs, run); index++) {
        const struct profile_run *run = &PROFILE_ITEMS(profile, runs, run)[index];

        buffer_append(&lives, &run->life, sizeof run->life);
        launched = is_more_telling(&run->life, launched) ? &run->life : launched;
    }
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, processes, process); index++) {
        const struct profile_process *process = profile_process_at(profile, index);
        struct life life = process->life;
        const struct profile_run *run = run_of(profile, process);

        if (run) {
            /* The launcher counted its CPU time, and for its own child the wall time too. */
            life.cpu_ns = 0;
            life.wall_ns = life.pid == run->life.pid ? 0 : life.wall_ns;
        } else {
            map_set(&unlaunched, process->run_id, 0);
            if (!last ||
                (last->ending != ENDING_RUNNING && (life.ending == ENDING_RUNNING || end_of(&life) >= end_of(last))))
                last = &process->life;
        }
        if (process->ranks > 1 && is_more_telling(&life, of_ranks))
            of_ranks = &process->life;
        buffer_append(&lives, &life, sizeof life);
        summary->lost_processes += life.ending == ENDING_LOST;
        summary->running_processes += life.ending == ENDING_RUNNING;
        summary->snapshot_flags |= process->flags;
        summary->dropped += process->dropped;
        summary->processes += GREATER(process->stands_for, 1);
        summary->clock_error_ns = GREATER(summary->clock_error_ns, process->clock_error_ns);
        summary->paused |= process->paused;
        summary->paused_ns = GREATER(summary->paused_ns, process->paused_ns);
        if (process->reset_ns > 0)
            summary->reset_unix_ns = GREATER(summary->reset_unix_ns, life.start_unix_ns + process->reset_ns);
    }
    cover_lives(&summary->life, &lives);

    const struct life *ended = last && is_more_telling(last, launched) ? last : launched;
    bool failed = lives.failed || unlaunched.failed;

    ended = of_ranks && is_more_telling(of_ranks, ended) && of_ranks->ending == ENDING_SIGNAL ? of_ranks : ended;
    summary->life.ending = ended ? ended->ending : ENDING_LOST;
    summary->life.status = ended ? ended->status : 0;
    summary->runs = PROFILE_COUNT(profile, runs, run) + unlaunched.count;
    buffer_free(&lives);
    map_free(&unlaunched);
    return failed ? -ENOMEM : 0;
}

/* The main thread with the most time in spans; or, if none has any, the other thread with the most. */
static void choose_lead(struct summary *summary, const struct profile *profile, uint32_t index)
{
    const struct profile_thread *thread = profile_thread_at(profile, index);
    struct thread_summary own = summarise_thread(profile, index);
    bool is_main = is_main_thread(profile, thread);

    if (own.in_spans_ns == 0 || thread->thread_id == 0)
        return;
    if (is_main > summary->lead_is_main ||
        (is_main == summary->lead_is_main && own.in_spans_ns > summary->lead.in_spans_ns)) {
        summary->lead_thread = index;
        summary->lead_is_main = is_main;
        summary->lead = own;
    }
}

static void summarise_kept(struct summary *summary, const struct profile *profile)
{
    for (size_t index = 0; index < PROFILE_COUNT(profile, queues, queue); index++) {
        const struct profile_queue *queue = &PROFILE_ITEMS(profile, queues, queue)[index];
        uint64_t lost = trace_lost(profile, queue);

        summary->kept += queue->present;
        summary->kept_lost += lost;
        summary->kept_gaps += queue->gaps + (lost > queue->next_index - queue->present);
    }
}

static struct thread_summary mean_rank(const struct profile *profile)
{
    size_t count = PROFILE_COUNT(profile, ranks, rank);
    uint128 life_ns = 0, outside_ns = 0;

    for (size_t index = 0; index < count; index++) {
        life_ns += PROFILE_ITEMS(profile, ranks, rank)[index].life.wall_ns;
        outside_ns += LESSER(PROFILE_ITEMS(profile, ranks, rank)[index].outside_ns,
                             PROFILE_ITEMS(profile, ranks, rank)[index].life.wall_ns);
    }
    count = GREATER(count, 1);
    return (struct thread_summary){(uint64_t)(life_ns / count), (uint64_t)((life_ns - outside_ns) / count),
                                   (uint64_t)(outside_ns / count)};
}

int summarise(struct summary *summary, const struct profile *profile)
{
    *summary = (struct summary){.life = {.host = "", .command = ""}, .lead_thread = NO_INDEX, .complete = true};
    summary->ranks = PROFILE_COUNT(profile, ranks, rank);
    for (size_t index = 0; index < PROFILE_COUNT(profile, images, image); index++)
        summary->complete &= PROFILE_ITEMS(profile, images, image)[index].health.verdict == FILE_SOUND;
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread); index++) {
        summary->threads += profile_thread_at(profile, index)->threads;
        choose_lead(summary, profile, index);
    }
    for (size_t index = 0; index < PROFILE_COUNT(profile, nodes, node); index++) {
        const struct sums *sums = &PROFILE_ITEMS(profile, nodes, node)[index].sums;

        summary->spans += sums->count + sums->open;
        summary->missed += sums->missed;
        summary->fast_spans += sums->estimate.runs > 0 ? 0 : sums->fast_runs;
        summary->estimated_spans += sums->estimate.runs;
    }
    summarise_kept(summary, profile);
    summary->cost = cost_of(profile);

    int error = summarise_lives(summary, profile);

    summary->whole_ns = (uint128)summary->life.wall_ns * GREATER(summary->ranks, 1);
    if (summary->ranks > 1)
        summary->lead = mean_rank(profile);
    else if (summary->lead_thread == NO_INDEX)
        summary->lead = (struct thread_summary){.life_ns = summary->life.wall_ns, .outside_ns = summary->life.wall_ns};
    return error;
}
