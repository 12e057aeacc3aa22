/* What each thread ran around a miss or a trigger. The two lists are in the order of the JSON report's. */
#include <inttypes.h>

#include "html/data.h"
#include "report/flight.h"
#include "segment/layout.h"

#define MOST_INCIDENTS 64 /* of each sort */
#define MOST_THREADS 32
#define SPANS_BEFORE_TRIGGER 32

struct window {
    uint64_t from_unix_ns, to_unix_ns;
};

static struct window window_of(const struct profile *profile, const struct profile_incident *incident,
                               const struct profile_ring *own)
{
    uint64_t end = incident->end_unix_ns, length_ns = incident->duration_ns;

    if (!incident->reason)
        return (struct window){subtract_or_zero(subtract_or_zero(end, length_ns), length_ns / 5),
                               narrow_or_max((uint128)end + length_ns / 20)};

    struct ring_part part = ring_tail(profile, own, end, SPANS_BEFORE_TRIGGER);
    uint64_t from = end;

    for (size_t at = part.first; at < part.first + part.count; at++) {
        const struct profile_span *span = &PROFILE_ITEMS(profile, spans, span)[at];

        from = span->open ? from : LESSER(from, span_begin_unix_ns(span));
    }
    return (struct window){from < end ? from : subtract_or_zero(end, NS_PER_MS), end};
}

/* Each span is its site, its depth, its end, its duration, and whether it was still open. */
static void put_lane(struct page *page, const struct profile_ring *ring, struct window window)
{
    const struct profile_thread *thread = profile_thread_at(page->profile, ring->thread);

    json_item(page);
    json_string(page, "thread", thread->name);
    json_integer(page, "tid", thread->thread_id);
    json_word(page, "spans", "[");
    for (size_t at = ring->first_span; at < ring->first_span + ring->span_count; at++) {
        const struct profile_span *span = &PROFILE_ITEMS(page->profile, spans, span)[at];
        const struct profile_path *path = profile_path_at(page->profile, span->path);

        if (span->end_unix_ns < window.from_unix_ns || span_begin_unix_ns(span) > window.to_unix_ns)
            continue;
        json_word(page, NULL, "[");
        data_site(page, NULL, path->site);
        json_integer(page, NULL, path->depth);
        json_integer(page, NULL, page_time_ns(page, span->end_unix_ns));
        json_integer(page, NULL, span->duration_ns);
        json_integer(page, NULL, span->open);
        buffer_add(&page->out, "]");
    }
    buffer_add(&page->out, "]}");
}

/* The thread that it happened on comes first. */
static void put_incident(struct page *page, const struct profile_incident *incident)
{
    struct buffer list = {0};

    incident_rings(page->profile, incident, &list);

    const struct profile_ring **rings = BUFFER_ITEMS(&list, const struct profile_ring *), *own = NULL;
    size_t count = BUFFER_COUNT(&list, struct profile_ring *), shown = 0;

    for (size_t index = 0; index < count; index++)
        own = rings[index]->thread == incident->thread ? rings[index] : own;

    struct window window = window_of(page->profile, incident, own);
    char tag[24] = "";

    if (incident->tag != NO_TAG)
        snprintf(tag, sizeof tag, "%" PRIu64, incident->tag);
    json_item(page);
    json_string(page, "tag", tag);
    json_integer(page, "from_ns", page_time_ns(page, window.from_unix_ns));
    json_integer(page, "to_ns", page_time_ns(page, window.to_unix_ns));
    json_word(page, "lanes", "[");
    if (own)
        put_lane(page, own, window);
    for (size_t index = 0; index < count; index++)
        if (rings[index] != own && ++shown < MOST_THREADS)
            put_lane(page, rings[index], window);
    buffer_add(&page->out, "]");
    json_integer(page, "more_threads", subtract_or_zero(shown, MOST_THREADS - 1));
    buffer_add(&page->out, "}");
    page->out.failed |= list.failed;
    buffer_free(&list);
}

static void put_incidents_of_sort(struct page *page, const char *key, bool triggers)
{
    size_t count = 0;

    json_list(page, key);
    for (size_t index = 0; index < PROFILE_COUNT(page->profile, incidents, incident); index++) {
        const struct profile_incident *incident = &PROFILE_ITEMS(page->profile, incidents, incident)[index];

        if ((incident->reason != NULL) == triggers && incident_is_chosen(page, incident) && count++ < MOST_INCIDENTS)
            put_incident(page, incident);
    }
    buffer_add(&page->out, "]");
}

void data_incidents(struct page *page)
{
    put_incidents_of_sort(page, "around_misses", false);
    put_incidents_of_sort(page, "around_triggers", true);
}
