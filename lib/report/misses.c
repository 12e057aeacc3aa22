/* The text of `lapse report --misses`, and of a thread's last spans. */
#include <inttypes.h>
#include <time.h>

#include "report/flight.h"
#include "report/table.h"
#include "report/units.h"
#include "text/words.h"

#define LAST_SPANS 6

const char *cause_word(enum miss_cause cause)
{
    static const char *const words[] = {"unknown", "working", "preempted", "waiting", "descheduled", "mixed"};

    return words[cause];
}

bool incident_is_chosen(const struct page *page, const struct profile_incident *incident)
{
    const char *filter = page->options->selection.filter;

    return !filter ||
           word_matches(filter, incident->reason ? incident->reason : profile_path_name(page->profile, incident->path));
}

struct ring_part ring_tail(const struct profile *profile, const struct profile_ring *ring, uint64_t until_unix_ns,
                           size_t most)
{
    const struct profile_span *spans = PROFILE_ITEMS(profile, spans, span);
    size_t end = ring ? ring->first_span + ring->span_count : 0, first = ring ? ring->first_span : 0;

    while (end > first &&
           (spans[end - 1].open ? span_begin_unix_ns(&spans[end - 1]) : spans[end - 1].end_unix_ns) > until_unix_ns)
        end--;
    first = GREATER(first, subtract_or_zero(end, most));
    return (struct ring_part){first, end - first};
}

void put_last_spans(struct page *page, const struct profile_ring *ring, uint64_t until_unix_ns)
{
    struct ring_part part = ring_tail(page->profile, ring, until_unix_ns, page->options->wide ? SIZE_MAX : LAST_SPANS);

    for (size_t index = part.first; index < part.first + part.count; index++) {
        const struct profile_span *span = &PROFILE_ITEMS(page->profile, spans, span)[index];
        size_t line_start = page->out.length;

        if (span->open)
            buffer_printf(&page->out, " %9s, and %-17s",
                          say_duration(subtract_or_zero(until_unix_ns, span_begin_unix_ns(span))).text, "still open");
        else
            buffer_printf(&page->out, " %9s, ended %7s before ", say_duration(span->duration_ns).text,
                          say_duration(until_unix_ns - LESSER(until_unix_ns, span->end_unix_ns)).text);
        buffer_add(&page->out, " ");
        put_fitted(page, STYLE_PLAIN, profile_path_name(page->profile, span->path),
                   room_after(page, page->out.length - line_start));
        buffer_add(&page->out, "\n");
    }
}

static void put_moment(struct page *page, struct buffer *line, const struct profile_incident *incident)
{
    time_t second = (time_t)(incident->end_unix_ns / NS_PER_S);
    struct tm calendar;
    char date[32] = "";

    if (gmtime_r(&second, &calendar))
        strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S", &calendar);
    if (incident->tag != NO_TAG)
        buffer_printf(line, "tag %" PRIu64 ", ", incident->tag);
    buffer_printf(line, "%s into the run (%s.%06u UTC), on thread ",
                  say_duration(page_time_ns(page, incident->end_unix_ns)).text, date,
                  (unsigned)(incident->end_unix_ns % NS_PER_S / NS_PER_US));
    add_thread_title(page, line, profile_thread_at(page->profile, incident->thread));
    put_line(page, " When       ", line);
}

static void add_times(struct buffer *line, const char *what, uint64_t count)
{
    if (count > 0)
        buffer_printf(line, " %s %s %s.", what, say_count(count).text, count == 1 ? "time" : "times");
}

static void put_cause(struct page *page, struct buffer *line, const struct profile_incident *miss,
                      const struct explanation *explanation)
{
    struct phrase on = say_duration(LESSER(miss->cpu_ns, miss->duration_ns)),
                  off = say_duration(explanation->off_cpu_ns);

    buffer_printf(line, "%s: ", cause_word(explanation->cause));
    if (explanation->cause == CAUSE_UNKNOWN)
        buffer_add(line, "whether a thread was working or descheduled is not known for an async span.");
    else if (explanation->cause == CAUSE_WORKING)
        buffer_printf(line, "the thread was on the CPU for %s of it.", on.text);
    else if (explanation->cause == CAUSE_MIXED)
        buffer_printf(line, "its %s of work alone was too long, and it was also off the CPU for %s.", on.text,
                      off.text);
    else
        buffer_printf(line, "the thread was off the CPU for %s. Its own %s of work would have met the deadline.",
                      off.text, on.text);
    if (explanation->cause != CAUSE_UNKNOWN && explanation->cause != CAUSE_WORKING) {
        add_times(line, "It was preempted", miss->preemptions);
        add_times(line, "It slept, or waited for a lock or I/O,", miss->waits);
        if (miss->preemptions + miss->waits == 0)
            buffer_add(line, " No other task ran in its place, so suspect the hypervisor or interrupts.");
    }
    add_times(line, "It took a page fault", miss->faults);
    put_line(page, " Cause      ", line);
}

static void add_comparison(struct buffer *line, const struct page *page, const struct suspect *suspect)
{
    buffer_printf(line, "%s ", profile_path_name(page->profile, suspect->path));
    if (suspect->usual_count == 0)
        buffer_printf(line, "took %s, and usually does not run", say_duration(suspect->total_ns).text);
    else if (suspect->count > 1)
        buffer_printf(line, "took %s in %s runs (usually %s), %s more than at its median of %s",
                      say_duration(suspect->total_ns).text, say_count(suspect->count).text,
                      say_count(suspect->usual_count).text, say_duration(suspect->excess_ns).text,
                      say_duration(suspect->median_ns).text);
    else
        buffer_printf(line, "took %s%s, %s more than its median of %s", suspect->open ? "at least " : "",
                      say_duration(suspect->total_ns).text, say_duration(suspect->excess_ns).text,
                      say_duration(suspect->median_ns).text);
}

static void put_culprit(struct page *page, struct buffer *line, const struct profile_incident *miss,
                        const struct explanation *explanation)
{
    const struct suspect *culprit = explanation->culprit;
    enum miss_cause cause = explanation->cause;

    if (cause == CAUSE_UNKNOWN && explanation->inside.length <= sizeof *culprit)
        return;
    if (!culprit)
        buffer_add(line, "no one span; the extra time is spread over many");
    else if (culprit->path == miss->path)
        buffer_printf(line, "%s itself, outside any child, for %s", profile_path_name(page->profile, miss->path),
                      say_duration(culprit->self_ns).text);
    else
        add_comparison(line, page, culprit);
    if (culprit && (cause == CAUSE_PREEMPTED || cause == CAUSE_DESCHEDULED))
        buffer_add(line, ". That is where the thread lost the CPU, and no fault of the code");
    else if (culprit && cause == CAUSE_MIXED)
        buffer_add(line, ". Some or all of that may be time off the CPU");
    put_line(page, cause == CAUSE_WORKING ? " Culprit    " : " Where      ", line);
}

struct suspect_table {
    const struct page *page;
    const struct explanation *explanation;
    struct buffer shown; /* const struct suspect * */
    struct phrase cells[4];
};

static void describe_suspect(void *context, size_t index, struct table_row *out)
{
    struct suspect_table *table = context;
    const struct suspect *late = BUFFER_ITEMS(&table->explanation->inside, struct suspect);
    const struct suspect *suspect = BUFFER_ITEMS(&table->shown, const struct suspect *)[index];
    uint32_t depth = profile_path_at(table->page->profile, suspect->path)->depth;

    table->cells[0] = say_duration(suspect->total_ns);
    table->cells[1] = say_duration(suspect->usual_ns);
    table->cells[2] = say_duration(suspect->self_ns);
    table->cells[3] = say_count(suspect->count);
    for (size_t column = 0; column < COUNT_OF(table->cells); column++)
        out->cells[column] = table->cells[column].text;
    out->name = profile_path_name(table->page->profile, suspect->path);
    out->indent = (uint32_t)subtract_or_zero(depth, profile_path_at(table->page->profile, late->path)->depth);
    out->style = suspect == table->explanation->culprit ? STYLE_ALERT : STYLE_PLAIN;
}

/* Of many, only those that took longest. */
static void put_suspects(struct page *page, const struct explanation *explanation)
{
    const struct suspect *suspects = BUFFER_ITEMS(&explanation->inside, struct suspect);
    size_t count = BUFFER_COUNT(&explanation->inside, struct suspect);
    struct suspect_table context = {.page = page, .explanation = explanation};

    for (size_t index = 0; index < count; index++) {
        const struct suspect *suspect = &suspects[index];
        size_t longer = 0;

        for (size_t other = 0; other < count; other++)
            longer += suspects[other].total_ns > suspect->total_ns ||
                      (suspects[other].total_ns == suspect->total_ns && other < index);
        if (longer < items_to_show(page, count))
            buffer_append(&context.shown, &suspect, sizeof(struct suspect *));
    }
    size_t shown = BUFFER_COUNT(&context.shown, struct suspect *);

    if (count > 1)
        put_table(page, &(struct table){.columns = {{"took", 0}, {"usual", 0}, {"self", 0}, {"count", 0}},
                                        .name_heading = "span",
                                        .row_count = shown,
                                        .describe = describe_suspect,
                                        .context = &context});
    if (count > 1 && !explanation->whole)
        buffer_add(&page->out, " Only its latest spans and its longest were kept.\n");
    end_section(page, count - shown);
    page->out.failed |= context.shown.failed;
    buffer_free(&context.shown);
}

static void put_miss(struct page *page, struct buffer *line, const struct explainer *explainer,
                     const struct profile_incident *miss)
{
    struct explanation explanation;

    page->out.failed |= explain_miss(explainer, miss, &explanation) != 0;
    buffer_printf(line, "%s took %s, %s over its deadline of %s; its median is %s",
                  profile_path_name(page->profile, miss->path), say_duration(miss->duration_ns).text,
                  say_duration(subtract_or_zero(miss->duration_ns, miss->deadline_ns)).text,
                  say_duration(miss->deadline_ns).text, say_duration(explanation.median_ns).text);
    put_line(page, "Miss        ", line);
    put_moment(page, line, miss);
    put_cause(page, line, miss, &explanation);
    put_culprit(page, line, miss, &explanation);
    for (size_t index = 0; index < items_to_show(page, BUFFER_COUNT(&explanation.elsewhere, struct suspect)); index++) {
        const struct suspect *suspect = &BUFFER_ITEMS(&explanation.elsewhere, struct suspect)[index];

        buffer_add(line, "on ");
        add_thread_title(page, line, profile_thread_at(page->profile, suspect->thread));
        buffer_add(line, ", working or not, ");
        add_comparison(line, page, suspect);
        put_line(page, " Meanwhile  ", line);
    }
    put_suspects(page, &explanation);
    explanation_free(&explanation);
}

static void put_trigger(struct page *page, struct buffer *line, const struct profile_incident *trigger)
{
    struct buffer rings = {0};

    buffer_add(line, trigger->reason);
    put_line(page, "Trigger     ", line);
    put_moment(page, line, trigger);
    incident_rings(page->profile, trigger, &rings);

    size_t count = BUFFER_COUNT(&rings, struct profile_ring *), shown = items_to_show(page, count);

    for (size_t index = 0; index < shown; index++) {
        const struct profile_ring *ring = BUFFER_ITEMS(&rings, const struct profile_ring *)[index];

        if (ring_tail(page->profile, ring, trigger->end_unix_ns, 1).count == 0)
            continue;
        add_thread_title(page, line, profile_thread_at(page->profile, ring->thread));
        put_line(page, " Thread     ", line);
        put_last_spans(page, ring, trigger->end_unix_ns);
    }
    end_section(page, count - shown);
    page->out.failed |= rings.failed;
    buffer_free(&rings);
}

static void put_why_none(struct page *page, struct buffer *line)
{
    bool any_deadline = false;

    for (uint32_t site = 0; site < PROFILE_COUNT(page->profile, sites, site); site++)
        any_deadline |= profile_site_at(page->profile, site)->deadline_ns > 0;
    if (page->profile->incidents.length > 0)
        buffer_printf(line, "No kept miss matches '%s'.", page->options->selection.filter);
    else if (page->summary.missed > 0)
        buffer_add(line, "No miss was kept: the flight recorder was off. Record again without --misses 0.");
    else if (any_deadline)
        buffer_add(line, "No deadline was missed.");
    else
        buffer_add(line, "No span has a deadline. Give one with .deadline_ns, or: lapse run --deadline NAME=500us");
    put_line(page, "", line);
    end_section(page, 0);
}

void put_incidents(struct page *page)
{
    size_t limit = page->options->selection.limit, shown[2] = {0};
    struct explainer explainer;
    struct buffer line = {0};

    page->out.failed |= explainer_open(&explainer, page->profile) != 0;
    for (size_t index = 0; index < PROFILE_COUNT(page->profile, incidents, incident); index++) {
        const struct profile_incident *incident = &PROFILE_ITEMS(page->profile, incidents, incident)[index];
        size_t *of_its_sort = &shown[incident->reason != NULL];

        if (!incident_is_chosen(page, incident) || (limit > 0 && *of_its_sort == limit))
            continue;
        ++*of_its_sort;
        if (incident->reason)
            put_trigger(page, &line, incident);
        else
            put_miss(page, &line, &explainer, incident);
    }
    if (shown[0] + shown[1] == 0)
        put_why_none(page, &line);
    if (shown[0] > 0 && shown[0] < page->summary.missed)
        buffer_printf(&page->out, "These are the worst %zu of %s misses.\n\n", shown[0],
                      say_count(page->summary.missed).text);
    explainer_close(&explainer);
    buffer_free(&line);
}
