/* The JSON of deadlines, misses and triggers. */
#include "profile/deadlines.h"
#include "report/flight.h"
#include "report/json_writer.h"
#include "segment/layout.h"

#define LAST_SPANS 16

static void put_deadline(struct page *page, const struct deadline_row *row)
{
    const struct profile_site *site = profile_site_at(page->profile, row->site);
    const struct figures *figures = &row->figures;

    json_item(page);
    json_string(page, "name", site->name);
    json_integer(page, "deadline_ns", site->deadline_ns);
    json_integer(page, "count", figures->sums.count);
    json_integer(page, "missed", figures->sums.missed);
    json_integer(page, "p999_ns", figures->p999_ns);
    json_integer(page, "p9999_ns", figures->p9999_ns);
    json_integer(page, "max_ns", figures->sums.max_ns);
    json_integer(page, "max_at_ns", page_time_ns(page, figures->sums.max_unix_ns));
    json_if_known(page, "period_ns", row->period.mean_ns, row->periodic);
    json_if_known(page, "jitter_ns", row->period.stddev_ns, row->periodic);
    json_if_known(page, "min_period_ns", row->period.sums.min_ns, row->periodic);
    json_if_known(page, "max_period_ns", row->period.sums.max_ns, row->periodic);
    buffer_add(&page->out, "}");
}

void json_deadlines(struct page *page)
{
    struct buffer rows = {0};

    page->out.failed |= deadlines_select(&rows, page->profile, page->options->selection.filter) != 0;
    json_list(page, "deadlines");
    for (size_t index = 0; index < BUFFER_COUNT(&rows, struct deadline_row); index++)
        put_deadline(page, &BUFFER_ITEMS(&rows, struct deadline_row)[index]);
    buffer_add(&page->out, "]");
    buffer_free(&rows);
}

void json_last_spans(struct page *page, const struct profile_ring *ring, uint64_t until_unix_ns)
{
    struct ring_part part = ring_tail(page->profile, ring, until_unix_ns, page->options->wide ? SIZE_MAX : LAST_SPANS);

    json_word(page, "last_spans", "[");
    for (size_t index = part.first; index < part.first + part.count; index++) {
        const struct profile_span *span = &PROFILE_ITEMS(page->profile, spans, span)[index];

        json_word(page, NULL, "{");
        json_string(page, "name", profile_path_name(page->profile, span->path));
        json_integer(page, "at_ns", page_time_ns(page, span->end_unix_ns));
        json_integer(page, "duration_ns", span->duration_ns);
        json_truth(page, "finished", !span->open);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]");
}

static void put_thread_identity(struct page *page, uint32_t index)
{
    const struct profile_thread *thread = profile_thread_at(page->profile, index);

    json_string(page, "thread", thread->name);
    json_integer(page, "pid", profile_process_at(page->profile, thread->process)->life.pid);
    json_if_known(page, "tid", thread->thread_id, thread->thread_id != 0);
}

static void put_moment(struct page *page, const struct profile_incident *incident)
{
    json_integer(page, "at_ns", page_time_ns(page, incident->end_unix_ns));
    json_if_known(page, "tag", incident->tag, incident->tag != NO_TAG);
    put_thread_identity(page, incident->thread);
}

static void put_suspect(struct page *page, const char *key, const struct suspect *suspect)
{
    json_word(page, key, suspect ? "{" : "null");
    if (!suspect)
        return;
    json_path(page, suspect->path);
    json_string(page, "thread", profile_thread_at(page->profile, suspect->thread)->name);
    json_integer(page, "count", suspect->count);
    json_integer(page, "usual_count", suspect->usual_count);
    json_integer(page, "total_ns", suspect->total_ns);
    json_integer(page, "median_ns", suspect->median_ns);
    json_integer(page, "excess_ns", suspect->excess_ns);
    buffer_add(&page->out, "}");
}

static void put_suspects(struct page *page, const char *key, const struct buffer *suspects, size_t first)
{
    json_word(page, key, "[");
    for (size_t index = first; index < BUFFER_COUNT(suspects, struct suspect); index++)
        put_suspect(page, NULL, &BUFFER_ITEMS(suspects, struct suspect)[index]);
    buffer_add(&page->out, "]");
}

static void put_miss(struct page *page, const struct explainer *explainer, const struct profile_incident *miss)
{
    struct explanation explanation;
    bool known = miss->cpu_ns != UNKNOWN_CPU;

    page->out.failed |= explain_miss(explainer, miss, &explanation) != 0;
    json_item(page);
    json_path(page, miss->path);
    put_moment(page, miss);
    json_integer(page, "duration_ns", miss->duration_ns);
    json_integer(page, "deadline_ns", miss->deadline_ns);
    json_integer(page, "median_ns", explanation.median_ns);
    json_string(page, "cause", cause_word(explanation.cause));
    json_if_known(page, "off_cpu_ns", explanation.off_cpu_ns, known);
    json_if_known(page, "preemptions", miss->preemptions, known);
    json_if_known(page, "waits", miss->waits, known);
    json_if_known(page, "page_faults", miss->faults, known);
    put_suspect(page, "where", explanation.culprit);
    json_truth(page, "complete", explanation.whole);
    put_suspects(page, "inside", &explanation.inside, 1);
    put_suspects(page, "elsewhere", &explanation.elsewhere, 0);
    buffer_add(&page->out, "}");
    explanation_free(&explanation);
}

static void put_trigger(struct page *page, const struct profile_incident *trigger)
{
    struct buffer rings = {0};

    json_item(page);
    json_string(page, "reason", trigger->reason);
    put_moment(page, trigger);
    incident_rings(page->profile, trigger, &rings);
    json_word(page, "threads", "[");
    for (size_t index = 0; index < BUFFER_COUNT(&rings, struct profile_ring *); index++) {
        const struct profile_ring *ring = BUFFER_ITEMS(&rings, const struct profile_ring *)[index];

        json_word(page, NULL, "{");
        put_thread_identity(page, ring->thread);
        json_last_spans(page, ring, trigger->end_unix_ns);
        buffer_add(&page->out, "}");
    }
    buffer_add(&page->out, "]}");
    page->out.failed |= rings.failed;
    buffer_free(&rings);
}

void json_incidents(struct page *page)
{
    const struct profile_incident *incidents = PROFILE_ITEMS(page->profile, incidents, incident);
    size_t count = PROFILE_COUNT(page->profile, incidents, incident);
    struct explainer explainer;

    page->out.failed |= explainer_open(&explainer, page->profile) != 0;
    json_list(page, "misses");
    for (size_t index = 0; index < count; index++)
        if (!incidents[index].reason && incident_is_chosen(page, &incidents[index]))
            put_miss(page, &explainer, &incidents[index]);
    buffer_add(&page->out, "]");
    json_list(page, "triggers");
    for (size_t index = 0; index < count; index++)
        if (incidents[index].reason && incident_is_chosen(page, &incidents[index]))
            put_trigger(page, &incidents[index]);
    buffer_add(&page->out, "]");
    explainer_close(&explainer);
}
