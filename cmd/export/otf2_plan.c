#include "export/otf2_plan.h"

#include "export/kept.h"
#include "export/stacks.h"
#include "profile/misses.h"

/* What the timeline has of one path_time. */
struct tally {
    uint64_t count;
    uint128 total_ns;
};

struct survey {
    struct otf2_plan *plan;
    bool *is_traced; /* for each thread */
};

static uint64_t tally_key(uint32_t thread, uint32_t path, bool async)
{
    return pair_key(thread, path * 2 + async);
}

static void tally(struct otf2_plan *plan, uint32_t thread, const struct profile_span *span)
{
    uint64_t key = tally_key(thread, span->path, span->async);
    uint32_t index = map_get(&plan->tally_ids, key);

    if (index == NO_INDEX) {
        index = (uint32_t)BUFFER_COUNT(&plan->tallies, struct tally);
        if (!buffer_grow(&plan->tallies, sizeof(struct tally)))
            return;
        map_set(&plan->tally_ids, key, index);
    }
    BUFFER_ITEMS(&plan->tallies, struct tally)[index].count++;
    BUFFER_ITEMS(&plan->tallies, struct tally)[index].total_ns += span->duration_ns;
}

static void on_span(void *context, const struct trace_source *source, const struct profile_span *span)
{
    struct survey *survey = context;

    survey->is_traced[source->thread] = true;
    tally(survey->plan, source->thread, span);
}

static void on_gap(void *context, const struct trace_source *source, uint64_t unix_ns, uint64_t lost)
{
    (void)unix_ns, (void)lost;
    ((struct survey *)context)->is_traced[source->thread] = true;
}

static bool ring_has_everything(const struct profile *profile, uint32_t index)
{
    const struct profile_thread *thread = profile_thread_at(profile, index);
    const struct profile_ring *ring = latest_ring(profile, index);
    uint128 nested = 0, in_ring = 0;

    for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++) {
        const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[at];

        nested += node->flags & NODE_ASYNC ? 0 : node->sums.count;
    }
    for (size_t at = 0; ring && at < ring->span_count; at++)
        in_ring += !PROFILE_ITEMS(profile, spans, span)[ring->first_span + at].async;
    return nested <= in_ring;
}

/* The last few spans of a thread, with the long ones that were open around them, would spoil its self times. */
static void plan_thread(struct otf2_plan *plan, const struct profile *profile, uint32_t index, bool is_traced)
{
    struct profile_thread *thread = &PROFILE_ITEMS(&plan->view, threads, thread)[index];
    const struct profile_frame *frames = PROFILE_ITEMS(profile, frames, frame);
    const struct profile_ring *ring = latest_ring(profile, index);
    bool shows_ring = !is_traced && (!plan->is_whole || ring_has_everything(profile, index));
    size_t first = PROFILE_COUNT(&plan->view, frames, frame);

    thread->latest_ring = shows_ring ? thread->latest_ring : NO_INDEX;
    for (size_t at = 0; shows_ring && ring && at < ring->span_count; at++)
        tally(plan, index, &PROFILE_ITEMS(profile, spans, span)[ring->first_span + at]);
    for (size_t at = thread->first_frame; at < thread->first_frame + thread->frame_count; at++) {
        bool is_kept = profile_site_at(profile, profile_path_at(profile, frames[at].path)->site)->flags & LAPSE_KEEP;

        if (shows_ring || !plan->is_whole || (is_traced && is_kept)) {
            buffer_append(&plan->view.frames, &frames[at], sizeof frames[at]);
            tally(plan, index, &(struct profile_span){.path = frames[at].path, .duration_ns = frames[at].open_ns});
        }
    }
    thread->first_frame = first;
    thread->frame_count = PROFILE_COUNT(&plan->view, frames, frame) - first;
}

bool otf2_plan_make(struct otf2_plan *plan, const struct export_job *job)
{
    const struct profile *profile = job->profile;
    const struct export_choice *choice = &job->choice;
    struct profile *view = &plan->view;
    struct buffer traced = {0};
    struct survey survey = {plan, buffer_grow(&traced, PROFILE_COUNT(profile, threads, thread))};

    *plan = (struct otf2_plan){.view = *profile,
                               .is_whole = !choice->from_ns && !choice->to_ns && !choice->sites && !choice->threads &&
                                           !choice->ranks};
    view->processes = view->threads = view->frames = view->incidents = (struct buffer){0};
    buffer_append(&view->processes, profile->processes.bytes, profile->processes.length);
    buffer_append(&view->threads, profile->threads.bytes, profile->threads.length);

    /* Damage is for the timeline to tell. */
    bool made = survey.is_traced && !view->threads.failed &&
                kept_walk(profile, (struct trace_visitor){&survey, .span = on_span, .gap = on_gap}) != -ENOMEM;

    for (uint32_t index = 0; made && index < PROFILE_COUNT(view, threads, thread); index++)
        plan_thread(plan, profile, index, survey.is_traced[index]);
    for (uint32_t index = 0; index < PROFILE_COUNT(view, processes, process); index++)
        PROFILE_ITEMS(view, processes, process)[index].life.pid = index + 1;
    plan->has_timeline = !plan->is_whole || plan->tallies.length > 0 || profile->samples.length > 0;
    buffer_free(&traced);
    return made && !view->processes.failed && !view->frames.failed && !plan->tallies.failed && !plan->tally_ids.failed;
}

void otf2_plan_free(struct otf2_plan *plan)
{
    buffer_free(&plan->view.processes);
    buffer_free(&plan->view.threads);
    buffer_free(&plan->view.frames);
    buffer_free(&plan->tallies);
    map_free(&plan->tally_ids);
}

void otf2_plan_rest(const struct otf2_plan *plan, uint32_t thread, struct buffer *times)
{
    size_t left = 0;

    path_times_of(&plan->view, thread, times);
    for (size_t at = 0; plan->is_whole && at < BUFFER_COUNT(times, struct path_time); at++) {
        struct path_time time = BUFFER_ITEMS(times, struct path_time)[at];
        uint32_t index = map_get(&plan->tally_ids, tally_key(thread, time.path, time.async));

        if (index != NO_INDEX) {
            const struct tally *shown = &BUFFER_ITEMS(&plan->tallies, struct tally)[index];

            if (shown->count >= time.count)
                continue;
            time.count -= shown->count;
            time.total_ns -= LESSER(time.total_ns, shown->total_ns);
            time.self_ns = 0; /* unknown; whatever its children leave will show as its own */
        }
        BUFFER_ITEMS(times, struct path_time)[left++] = time;
    }
    times->length = left * sizeof(struct path_time);
}
