/* libwb's two documents, from what compat/wb kept of each start and stop. */
#include <stdio_ext.h>
#include <string.h>

#include "cli.h"
#include "export/export.h"
#include "export/sink.h"
#include "profile/trace.h"
#include "report/units.h"
#include "wb/document.h"
#include "wb/kept.h"

struct timer {
    struct wb_record record;
    uint32_t process;
    uint64_t list_start_ns;
};

struct timers {
    const struct profile *profile;
    struct buffer items;
    struct map by_id;
    uint64_t start_ns, end_ns; /* of the whole, on the timers' clock */
    bool several_ranks;
};

static struct wb_place place_of(const struct profile_site *site)
{
    return (struct wb_place){site->file, site->recorded_name, (int)site->line};
}

static void see_start(void *context, const struct trace_bytes *kept)
{
    struct timers *timers = context;
    struct wb_kept_start start;

    if (strcmp(kept->site->category, WB_START_CATEGORY) != 0 || kept->length < sizeof start)
        return;
    memcpy(&start, kept->bytes, sizeof start);

    const struct profile_process *process = profile_process_at(timers->profile, kept->process);
    uint64_t left_ns = subtract_or_zero(process->life.start_unix_ns + process->life.wall_ns, kept->unix_ns);
    size_t count = BUFFER_COUNT(&timers->items, struct timer);
    struct timer timer = {
        .record = {.id = {start.id[0], start.id[1]},
                   .index = start.index,
                   .parent_index = start.parent_index,
                   .start_ns = start.start_ns,
                   .end_ns = start.start_ns + left_ns,
                   .kind = start.kind,
                   .rank = process->rank != NO_INDEX ? (int)process->rank : start.rank,
                   .start = place_of(kept->site),
                   .end = WB_NO_PLACE,
                   .message = kept->bytes + sizeof start,
                   .message_bytes = kept->length - sizeof start},
        .process = kept->process,
        .list_start_ns = start.list_start_ns,
    };

    timers->start_ns = LESSER(timers->start_ns, start.list_start_ns);
    timers->end_ns = GREATER(timers->end_ns, timer.record.end_ns);
    timers->several_ranks |= count > 0 && BUFFER_ITEMS(&timers->items, struct timer)->record.rank != timer.record.rank;
    buffer_append(&timers->items, &timer, sizeof timer);
    if (!timers->items.failed)
        map_set(&timers->by_id, hash_mix(start.id[0], kept->process), (uint32_t)count);
}

static void see_stop(void *context, const struct trace_bytes *kept)
{
    struct timers *timers = context;
    struct wb_kept_stop stop;

    if (strcmp(kept->site->category, WB_STOP_CATEGORY) != 0 || kept->length < sizeof stop)
        return;
    memcpy(&stop, kept->bytes, sizeof stop);

    uint32_t index = map_get(&timers->by_id, hash_mix(stop.id, kept->process));

    if (index == NO_INDEX)
        return; /* its start was lost, which the profile counts */

    struct wb_record *record = &BUFFER_ITEMS(&timers->items, struct timer)[index].record;

    record->stopped = true;
    record->start_ns = stop.start_ns;
    record->end_ns = stop.end_ns;
    record->end = place_of(kept->site);
    timers->end_ns = GREATER(timers->end_ns, stop.end_ns);
}

static int by_rank_then_start(const void *left, const void *right)
{
    const struct timer *a = left, *b = right;

    if (a->record.rank != b->record.rank)
        return ORDER_OF(a->record.rank, b->record.rank);
    if (a->list_start_ns != b->list_start_ns)
        return ORDER_OF(a->list_start_ns, b->list_start_ns);
    return a->process != b->process ? ORDER_OF(a->process, b->process) : ORDER_OF(a->record.index, b->record.index);
}

/* Starts come first, since a stop on another thread may be earlier in the file. */
static int gather(struct timers *timers)
{
    int error = trace_walk_bytes(timers->profile, see_start, timers);

    if (error != -ENOMEM)
        error = trace_walk_bytes(timers->profile, see_stop, timers);
    buffer_sort(&timers->items, sizeof(struct timer), by_rank_then_start);
    return timers->items.failed || timers->by_id.failed ? -ENOMEM : error;
}

static ssize_t add_to_sink(void *context, const char *bytes, size_t length)
{
    struct sink *sink = context;

    buffer_append(&sink->out, bytes, length);
    sink_spill(sink);
    return (ssize_t)length; /* the sink keeps its own errors */
}

static void put_document(FILE *out, const struct timers *timers, bool as_xml, const struct sink *sink)
{
    if (as_xml)
        wb_put_xml_head(out, timers->start_ns, timers->end_ns);
    else
        fputs("{\n\"timer\":[", out);
    for (size_t index = 0; index < BUFFER_COUNT(&timers->items, struct timer) && !sink->error; index++) {
        const struct wb_record *record = &BUFFER_ITEMS(&timers->items, struct timer)[index].record;

        if (as_xml)
            wb_put_xml(out, record, timers->several_ranks);
        else
            wb_put_json(out, record, index == 0);
    }
    if (as_xml)
        wb_put_xml_tail(out);
    else
        fputs("]\n}\n", out);
}

static bool save(const struct timers *timers, bool as_xml, const char *path)
{
    struct sink sink;

    if (!sink_open(&sink, path))
        return false;

    FILE *out = fopencookie(&sink, "w", (cookie_io_functions_t){.write = add_to_sink});

    if (out) {
        __fsetlocking(out, FSETLOCKING_BYCALLER);
        put_document(out, timers, as_xml, &sink);
        fclose(out);
    } else {
        sink.out.failed = true;
    }
    return sink_close(&sink);
}

static bool had_timers(const struct profile *profile)
{
    for (size_t index = 0; index < PROFILE_COUNT(profile, local_sites, site); index++)
        if (strcmp(PROFILE_ITEMS(profile, local_sites, site)[index].category, WB_START_CATEGORY) == 0)
            return true;
    return false;
}

static bool write_document(const struct export_job *job, bool as_xml)
{
    struct timers timers = {.profile = job->profile, .start_ns = UINT64_MAX};
    int error = gather(&timers);
    bool written = false;

    if (error == -ENOMEM)
        cli_say("cannot gather the timers: %s", strerror(ENOMEM));
    else if (had_timers(job->profile) && (timers.items.length == 0 || job->summary.running_processes > 0))
        cli_say("this has the timers' figures but not their records; export the file that the run writes as it ends");
    else if (timers.items.length == 0)
        cli_say("the profile has no wb timers; they come from a program that is linked with lapse-wb");
    else
        written = save(&timers, as_xml, job->path);
    if (error == -EBADMSG)
        cli_say("some kept entries are damaged, so timers may be missing or shown as open");
    if (job->summary.kept_lost > 0)
        cli_say("%s kept entries were lost while recording, so timers may be missing or shown as open; record again "
                "with a larger --trace-buffer",
                say_count(job->summary.kept_lost).text);
    if (written && job->summary.dropped > 0)
        cli_say("the recorder dropped %s spans or events, which may include timers",
                say_count(job->summary.dropped).text);
    buffer_free(&timers.items);
    map_free(&timers.by_id);
    return written && !error;
}

static bool write_json(const struct export_job *job)
{
    return write_document(job, false);
}

static bool write_xml(const struct export_job *job)
{
    return write_document(job, true);
}

const struct export_format wb_json_format = {
    .name = "wb-json",
    .extension = ".wb.json",
    .summary = "libwb's timers, as in its report",
    .write = write_json,
};

const struct export_format wb_xml_format = {
    .name = "wb-xml",
    .extension = ".wb.xml",
    .summary = "libwb's timers, as from wbTimer_toXML",
    .write = write_xml,
};
