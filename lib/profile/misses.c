#include "profile/misses.h"

#include "segment/layout.h"

/* Shares of the late span's extra time. */
#define NOTICEABLE_PARTS 10
#define CULPRIT_PARTS 4

/* So that the difference of two cannot overflow. */
#define MOST_EXCESS_NS (INT64_MAX / 2)

int explainer_open(struct explainer *explainer, const struct profile *profile)
{
    *explainer = (struct explainer){.profile = profile};
    if (profile->incidents.length == 0)
        return 0;

    int error = rows_select(&explainer->rows, profile, ALL_THREADS, &(struct selection){0});

    for (uint32_t index = 0; index < rows_count(&explainer->rows); index++)
        map_set(&explainer->rows_by_path, row_at(&explainer->rows, index)->path, index);
    return explainer->rows_by_path.failed ? -ENOMEM : error;
}

void explainer_close(struct explainer *explainer)
{
    rows_free(&explainer->rows);
    map_free(&explainer->rows_by_path);
}

void explanation_free(struct explanation *explanation)
{
    buffer_free(&explanation->inside);
    buffer_free(&explanation->elsewhere);
}

void incident_rings(const struct profile *profile, const struct profile_incident *incident, struct buffer *rings)
{
    const struct profile_process *process =
        profile_process_at(profile, profile_thread_at(profile, incident->thread)->process);
    const uint32_t serials[] = {incident->serial, 0};
    struct map threads = {0};

    for (size_t turn = 0; turn < COUNT_OF(serials); turn++) {
        for (size_t index = 0; index < process->ring_count; index++) {
            const struct profile_ring *ring = &PROFILE_ITEMS(profile, rings, ring)[process->first_ring + index];

            if (ring->serial == serials[turn] && map_get(&threads, ring->thread) == NO_INDEX) {
                map_set(&threads, ring->thread, 0);
                buffer_append(rings, &ring, sizeof(struct profile_ring *));
            }
        }
    }
    rings->failed |= threads.failed;
    map_free(&threads);
}

const struct profile_ring *latest_ring(const struct profile *profile, uint32_t thread)
{
    uint32_t index = profile_thread_at(profile, thread)->latest_ring;

    return index == NO_INDEX ? NULL : &PROFILE_ITEMS(profile, rings, ring)[index];
}

static uint64_t median_ns(const struct explainer *explainer, uint32_t path)
{
    uint32_t index = map_get(&explainer->rows_by_path, path);

    return index == NO_INDEX ? 0 : row_at(&explainer->rows, index)->figures.p50_ns;
}

static uint64_t count_on_thread(const struct profile *profile, uint32_t index, uint32_t path)
{
    const struct profile_thread *thread = profile_thread_at(profile, index);
    uint64_t count = 0;

    for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++)
        if (PROFILE_ITEMS(profile, nodes, node)[at].path == path)
            count += PROFILE_ITEMS(profile, nodes, node)[at].sums.count;
    return count;
}

static struct suspect *suspect_for(const struct buffer *suspects, uint32_t path)
{
    for (size_t index = 0; index < BUFFER_COUNT(suspects, struct suspect); index++)
        if (BUFFER_ITEMS(suspects, struct suspect)[index].path == path)
            return &BUFFER_ITEMS(suspects, struct suspect)[index];
    return NULL;
}

static void add_inside(struct explanation *explanation, uint32_t thread, const struct profile_span *span)
{
    struct suspect *suspect = suspect_for(&explanation->inside, span->path);

    if (!suspect && (suspect = buffer_grow(&explanation->inside, sizeof *suspect)))
        *suspect = (struct suspect){.path = span->path, .thread = thread, .first_unix_ns = span_begin_unix_ns(span)};
    if (suspect) {
        suspect->count++;
        suspect->total_ns += span->duration_ns;
        suspect->self_ns += span->self_ns;
    }
}

/* Goes back from the late span, which is the last of its path in the ring, so no comparison of times is close. */
static void gather_inside(const struct profile *profile, const struct profile_incident *miss,
                          const struct profile_ring *ring, struct explanation *explanation)
{
    const struct profile_span *spans = PROFILE_ITEMS(profile, spans, span) + ring->first_span;
    size_t late = ring->span_count, first;

    while (late > 0 && (spans[late - 1].path != miss->path || spans[late - 1].open))
        late--;
    if (late-- == 0)
        return;
    add_inside(explanation, miss->thread, &spans[late]);
    for (first = late; first > 0 && !spans[late].async; first--) {
        const struct profile_span *span = &spans[first - 1];

        if (!span->async && span->end_unix_ns - span->duration_ns / 2 <= span_begin_unix_ns(&spans[late]))
            break;
    }
    explanation->whole = !ring->wrapped || late - first < RING_ENTRIES - 2;
    for (; first < late; first++)
        if (!spans[first].async && spans[first].path != miss->path)
            add_inside(explanation, miss->thread, &spans[first]);
}

static void weigh(const struct explainer *explainer, const struct profile_incident *miss,
                  struct explanation *explanation)
{
    struct suspect *suspects = BUFFER_ITEMS(&explanation->inside, struct suspect);
    size_t count = BUFFER_COUNT(&explanation->inside, struct suspect);
    uint64_t runs = GREATER(count_on_thread(explainer->profile, miss->thread, miss->path), 1);
    bool usually_late = explanation->median_ns > miss->deadline_ns;

    for (struct suspect *suspect = suspects; count > 0 && suspect < suspects + count; suspect++) {
        uint64_t in_all = count_on_thread(explainer->profile, miss->thread, suspect->path);

        suspect->median_ns = median_ns(explainer, suspect->path);
        suspect->usual_count =
            runs > 1 ? (subtract_or_zero(in_all, suspect->count) + (runs - 1) / 2) / (runs - 1) : suspect->count;
        suspect->usual_ns = narrow_or_max((uint128)suspect->median_ns * LESSER(suspect->count, suspect->usual_count));
        suspect->excess_ns = subtract_or_zero(suspect->total_ns, suspect->usual_ns);
        suspect->own_excess_ns = (int64_t)LESSER(suspect->excess_ns, MOST_EXCESS_NS);
    }
    for (size_t index = 1; index < count; index++) {
        struct suspect *parent =
            suspect_for(&explanation->inside, profile_path_at(explainer->profile, suspects[index].path)->parent);
        int64_t *own_ns = &(parent ? parent : suspects)->own_excess_ns;

        *own_ns = GREATER(*own_ns, -MOST_EXCESS_NS) - (int64_t)LESSER(suspects[index].excess_ns, MOST_EXCESS_NS);
    }
    /* When lateness is the rule there is nothing unusual to find, and the greatest cost is the answer. */
    for (struct suspect *suspect = suspects; count > 0 && suspect < suspects + count; suspect++) {
        int64_t self_ns = (int64_t)LESSER(suspect->self_ns, INT64_MAX);

        suspect->own_excess_ns = usually_late ? self_ns : LESSER(suspect->own_excess_ns, self_ns);
        if (!explanation->culprit || suspect->own_excess_ns > explanation->culprit->own_excess_ns)
            explanation->culprit = suspect;
    }
}

static uint64_t extra_ns(const struct profile_incident *miss, const struct explanation *explanation)
{
    return subtract_or_zero(miss->duration_ns, LESSER(explanation->median_ns, miss->deadline_ns));
}

/* The code is to blame only if it would have been late with the CPU to itself. */
static enum miss_cause judge(const struct profile_incident *miss, const struct explanation *explanation)
{
    if (miss->cpu_ns == UNKNOWN_CPU)
        return CAUSE_UNKNOWN;
    if (explanation->off_cpu_ns <= extra_ns(miss, explanation) / NOTICEABLE_PARTS &&
        (miss->cpu_ns > miss->deadline_ns || miss->preemptions == 0))
        return CAUSE_WORKING;
    if (miss->cpu_ns > miss->deadline_ns)
        return CAUSE_MIXED;
    if ((miss->preemptions > 0) == (miss->waits > 0))
        return CAUSE_DESCHEDULED;
    return miss->preemptions > 0 ? CAUSE_PREEMPTED : CAUSE_WAITING;
}

/* Inner spans come first in a ring, and an outer one takes their place only if it is clearly more unusual. */
static void gather_elsewhere(const struct explainer *explainer, const struct profile_incident *miss,
                             const struct profile_ring *ring, struct explanation *explanation)
{
    const struct profile *profile = explainer->profile;
    struct suspect best = {.path = NO_INDEX, .excess_ns = extra_ns(miss, explanation) / CULPRIT_PARTS};
    uint64_t begin_unix_ns = subtract_or_zero(miss->end_unix_ns, miss->duration_ns);

    for (size_t index = 0; index < ring->span_count; index++) {
        const struct profile_span *span = &PROFILE_ITEMS(profile, spans, span)[ring->first_span + index];
        uint64_t median = median_ns(explainer, span->path), excess_ns = subtract_or_zero(span->duration_ns, median);
        uint64_t shared_ns = subtract_or_zero(LESSER(span->end_unix_ns, miss->end_unix_ns),
                                              GREATER(span_begin_unix_ns(span), begin_unix_ns));
        bool waits = profile_site_at(profile, profile_path_at(profile, span->path)->site)->kind == LAPSE_WAIT;

        if (!waits && median > 0 && LESSER(excess_ns, shared_ns) > best.excess_ns + best.excess_ns / 4)
            best = (struct suspect){.path = span->path,
                                    .thread = ring->thread,
                                    .count = 1,
                                    .usual_count = 1,
                                    .total_ns = span->duration_ns,
                                    .median_ns = median,
                                    .usual_ns = median,
                                    .excess_ns = excess_ns,
                                    .open = span->open};
    }
    if (best.path != NO_INDEX)
        buffer_append(&explanation->elsewhere, &best, sizeof best);
}

static int by_first_begin(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;

    return a->first_unix_ns != b->first_unix_ns ? ORDER_OF(a->first_unix_ns, b->first_unix_ns)
                                                : ORDER_OF(a->path, b->path);
}

int explain_miss(const struct explainer *explainer, const struct profile_incident *miss,
                 struct explanation *explanation)
{
    struct buffer rings = {0};

    *explanation = (struct explanation){.median_ns = median_ns(explainer, miss->path)};
    explanation->off_cpu_ns = subtract_or_zero(miss->duration_ns, miss->cpu_ns);
    explanation->cause = judge(miss, explanation);
    incident_rings(explainer->profile, miss, &rings);
    for (size_t index = 0; index < BUFFER_COUNT(&rings, struct profile_ring *); index++) {
        const struct profile_ring *ring = BUFFER_ITEMS(&rings, const struct profile_ring *)[index];

        if (ring->thread != miss->thread)
            gather_elsewhere(explainer, miss, ring, explanation);
        else if (ring->serial == miss->serial)
            gather_inside(explainer->profile, miss, ring, explanation);
    }
    if (explanation->inside.length > 0) {
        BUFFER_ITEMS(&explanation->inside, struct suspect)->first_unix_ns = 0;
        buffer_sort(&explanation->inside, sizeof(struct suspect), by_first_begin);
    }
    weigh(explainer, miss, explanation);
    if (explanation->culprit &&
        explanation->culprit->own_excess_ns < (int64_t)(extra_ns(miss, explanation) / CULPRIT_PARTS))
        explanation->culprit = NULL;

    bool failed = rings.failed || explanation->inside.failed || explanation->elsewhere.failed;

    buffer_free(&rings);
    return failed ? -ENOMEM : 0;
}
