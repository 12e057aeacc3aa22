/* The JSON of Chrome's trace events. Times are microseconds, here with three decimals. */
#include <float.h>
#include <string.h>

#include "export/timeline.h"
#include "report/report.h"
#include "text/escape.h"

/* A track that is no thread's own gets a made-up thread id, above any that Linux gives. */
#define FIRST_SPARE_THREAD 5000000

/* Without printf, which would be most of the time of an export. */
static void put_digits(struct buffer *out, const char *before, uint64_t number, int least_digits)
{
    char digits[24], *start = digits + sizeof digits;

    for (; number > 0 || least_digits > 0; number /= 10, least_digits--)
        *--start = (char)('0' + number % 10);
    buffer_add(out, before);
    buffer_append(out, start, (size_t)(digits + sizeof digits - start));
}

static void put_time(struct buffer *out, const char *key, uint64_t ns)
{
    put_digits(out, key, ns / NS_PER_US, 1);
    put_digits(out, ".", ns % NS_PER_US, 3);
}

/* DevTools adds a slice's start and length as doubles, and drops the next slice if the sum passes its start by the last
 * bit. So where three decimals would not add up exactly, the length gets the digits that do. */
static void put_length(struct buffer *out, uint64_t begin_ns, uint64_t end_ns)
{
    double begin_us = (double)begin_ns / NS_PER_US, end_us = (double)end_ns / NS_PER_US, length_us = end_us - begin_us;

    if (begin_us + (double)(end_ns - begin_ns) / NS_PER_US == end_us)
        put_time(out, ",\"dur\":", end_ns - begin_ns);
    else
        buffer_printf(out, ",\"dur\":%.17g", begin_us + length_us > end_us ? length_us * (1 - DBL_EPSILON) : length_us);
}

static void begin_event(struct buffer *out, const char *phase, const char *name, uint32_t group, uint64_t thread)
{
    buffer_add(out, ",\n{\"ph\":\"");
    buffer_add(out, phase);
    buffer_add(out, "\",\"name\":");
    escape_for_json(out, name);
    put_digits(out, ",\"pid\":", group, 1);
    put_digits(out, ",\"tid\":", thread, 1);
}

static uint64_t thread_of(uint32_t thread_id, uint64_t track)
{
    return thread_id ? thread_id : FIRST_SPARE_THREAD + track;
}

static void put_name(struct buffer *out, const char *of, uint32_t group, uint64_t thread, const char *name)
{
    begin_event(out, "M", of, group, thread);
    buffer_add(out, ",\"cat\":\"__metadata\",\"ts\":0,\"args\":{\"name\":");
    escape_for_json(out, name);
    buffer_add(out, "}}");
}

static void begin(struct sink *sink, const struct profile *profile)
{
    (void)profile;
    buffer_add(&sink->out,
               "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"lapse\",\"pid\":0,\"tid\":0,"
               "\"cat\":\"__metadata\",\"ts\":0,\"args\":{\"version\":\"" LAPSE_VERSION "\"}}");
}

static void put_group(struct sink *sink, const struct group *group)
{
    put_name(&sink->out, "process_name", group->id, 0, group->name);
}

static void put_track(struct sink *sink, const struct track *track)
{
    if (!track->unit)
        put_name(&sink->out, "thread_name", track->group, thread_of(track->thread_id, track->id), track->name);
}

static void put_slice(struct sink *sink, const struct profile *profile, const struct slice *slice)
{
    const struct profile_site *site = profile_site_at(profile, slice->site);
    struct buffer *out = &sink->out;

    begin_event(out, "X", site->name, slice->group, thread_of(slice->thread_id, slice->track));
    buffer_add(out, ",\"cat\":\"");
    buffer_add(out, kind_word(site->kind));
    put_time(out, "\",\"ts\":", slice->begin_ns);
    put_length(out, slice->begin_ns, slice->end_ns);
    buffer_add(out, ",\"args\":{");
    if (slice->tag != NO_TAG)
        put_digits(out, "\"tag\":", slice->tag, 1);
    if (slice->missed)
        buffer_add(out, slice->tag != NO_TAG ? ",\"missed\":true" : "\"missed\":true");
    if (slice->open)
        buffer_add(out, slice->tag != NO_TAG || slice->missed ? ",\"open\":true" : "\"open\":true");
    buffer_add(out, "}}");
}

static void put_point(struct sink *sink, const struct point *point)
{
    begin_event(&sink->out, point->is_gauge ? "C" : "I", point->name, point->group,
                point->is_gauge ? 0 : thread_of(point->thread_id, point->track));
    put_time(&sink->out, ",\"cat\":\"lapse\",\"ts\":", point->at_ns);
    if (point->is_gauge)
        buffer_printf(&sink->out, ",\"args\":{\"value\":%.17g}}", point->value);
    else
        buffer_add(&sink->out, ",\"s\":\"t\",\"args\":{}}");
}

static void end(struct sink *sink)
{
    buffer_add(&sink->out, "\n]}\n");
}

static bool write_chrome(const struct export_job *job)
{
    static const struct timeline_writer writer = {"Chrome",  UINT64_C(256) << 20, begin,     put_group,
                                                  put_track, put_slice,           put_point, end};

    return timeline_write(job, &writer);
}

const struct export_format chrome_format = {
    .name = "chrome",
    .extension = ".json",
    .summary = "a timeline for Chrome's DevTools",
    .is_timeline = true,
    .write = write_chrome,
};
