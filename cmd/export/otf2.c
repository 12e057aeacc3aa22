/* `lapse export --format otf2`: for each process its timeline, and then the sums of the spans that are not on it. */
#include <signal.h>
#include <unistd.h>

#include "cli.h"
#include "export/module.h"
#include "export/otf2_place.h"
#include "export/otf2_plan.h"
#include "export/otf2_tracks.h"
#include "export/stacks.h"
#include "profile/order.h"
#include "report/units.h"

#define SUM_REMARK "(summed)"

struct exporter {
    const struct export_job *job;
    const struct otf2_module *otf2;
    struct archive *archive;
    struct otf2_place place;
    struct otf2_plan plan;
    struct otf2_tracks tracks;
    struct buffer name, times;
    uint64_t summed_spans;
    bool has_sums, lacks_memory;
};

/* Lays siblings end to end. Recurses no deeper than a path may be. */
static void write_sums(struct exporter *exporter, const struct stacks *stacks, uint32_t first, uint128 at_ns)
{
    for (uint32_t index = first; index != NO_INDEX; index = stack_at(stacks, index)->next_sibling) {
        const struct stack *stack = stack_at(stacks, index);
        struct archive_entry entry = {.at_ns = (uint64_t)LESSER(at_ns, INT64_MAX),
                                      .site = stack_frame_site(stacks->profile, stack->frame),
                                      .tag = NO_TAG,
                                      .runs = stack->count};

        if (entry.site != NO_INDEX)
            exporter->otf2->enter(exporter->archive, &entry);
        write_sums(exporter, stacks, stack->first_child, at_ns);
        at_ns += stack->total_ns;
        if (entry.site != NO_INDEX)
            exporter->otf2->leave(exporter->archive, (uint64_t)LESSER(at_ns, INT64_MAX), entry.site);
        exporter->summed_spans += stack->count;
    }
}

static void add_process(struct exporter *exporter, const struct profile_process *process)
{
    struct buffer *name = &exporter->name;

    name->length = 0;
    buffer_add(name, process->program);
    if (process->stands_for)
        buffer_printf(name, " (%s ranks)", say_count(process->stands_for).text);
    else if (process->rank != NO_INDEX)
        buffer_printf(name, " (rank %u)", process->rank);
    else
        buffer_printf(name, " (process %u)", process->life.pid);
    exporter->otf2->add_process(exporter->archive, buffer_text(name), process->life.host);
}

static void write_thread_sums(struct exporter *exporter, uint32_t thread)
{
    const struct profile *profile = exporter->job->profile;
    struct stacks stacks = {.profile = profile};

    stacks_add_times(&stacks, thread, &exporter->times);
    stacks_link(&stacks);
    exporter->name.length = 0;
    buffer_printf(&exporter->name, "%s " SUM_REMARK, profile_thread_at(profile, thread)->name);
    exporter->otf2->add_location(exporter->archive, buffer_text(&exporter->name), NULL);
    write_sums(exporter, &stacks, stacks.first, 0);
    exporter->has_sums = true;
    exporter->lacks_memory |= stacks.failed;
    stacks_clear(&stacks);
}

static bool may_go_on(const struct exporter *exporter)
{
    return !exporter->tracks.scratch.error && exporter->otf2->is_sound(exporter->archive) &&
           !otf2_place_is_interrupted();
}

/* The indexes are of the process's tracks and then, counting on from all tracks, of its threads. */
static bool write_process(struct exporter *exporter, struct order_group parts)
{
    const struct profile_process *process = profile_process_at(exporter->job->profile, (uint32_t)parts.items[0].key);
    uint32_t track_count = otf2_tracks_count(&exporter->tracks);
    bool is_added = false, has_location = false;

    for (size_t at = 0; at < parts.count && may_go_on(exporter); at++) {
        uint32_t index = (uint32_t)parts.items[at].index;

        if (index >= track_count)
            otf2_plan_rest(&exporter->plan, index - track_count, &exporter->times);
        if (index >= track_count && exporter->times.length == 0)
            continue;
        if (!is_added)
            add_process(exporter, process);
        is_added = true;
        if (index >= track_count)
            write_thread_sums(exporter, index - track_count);
        has_location |=
            index >= track_count || otf2_track_write(&exporter->tracks, index, exporter->otf2, exporter->archive);
    }
    if (is_added && !has_location)
        exporter->otf2->add_location(exporter->archive, process->program, NULL);
    return is_added;
}

static uint64_t in_order_of_rank(const struct profile *profile, uint32_t process)
{
    return pair_key(profile_process_at(profile, process)->rank, process);
}

static void write_processes(struct exporter *exporter)
{
    const struct profile *profile = exporter->job->profile;
    uint32_t track_count = otf2_tracks_count(&exporter->tracks);
    struct buffer order = {0};
    bool has_any = false;

    for (uint32_t index = 0; index < track_count; index++)
        order_add(&order, in_order_of_rank(profile, otf2_track_process(&exporter->tracks, index)), index);
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, threads, thread); index++)
        order_add(&order, in_order_of_rank(profile, profile_thread_at(profile, index)->process), track_count + index);
    for (struct order_group parts = {0}; order_next(&order, &parts);)
        has_any |= write_process(exporter, parts);
    /* Readers refuse an archive with no location. */
    if (!has_any) {
        exporter->otf2->add_process(exporter->archive, exporter->job->summary.life.command,
                                    exporter->job->summary.life.host);
        exporter->otf2->add_location(exporter->archive, "(no spans)", NULL);
    }
    exporter->lacks_memory |= order.failed || exporter->name.failed || exporter->times.failed;
    buffer_free(&order);
}

static bool refuse(const struct exporter *exporter, const char *why)
{
    cli_say("cannot write '%s': %s", exporter->job->path, why);
    return false;
}

static struct exporter *at_work;

static void give_up(const char *why)
{
    refuse(at_work, why);
    otf2_place_leave(&at_work->place);
    _exit(STATUS_FAILED);
}

static bool write_archive(struct exporter *exporter)
{
    const struct export_job *job = exporter->job;
    const int *error = &exporter->tracks.scratch.error;

    if (*error)
        return refuse(exporter, strerror(-*error));
    at_work = exporter;
    exporter->archive =
        exporter->otf2->open(exporter->place.hidden, exporter->place.name, job->profile, &job->summary.life, give_up);
    if (exporter->archive)
        write_processes(exporter);

    bool closed = exporter->archive && exporter->otf2->close(exporter->archive);

    at_work = NULL;
    if (!closed || *error || exporter->lacks_memory)
        return refuse(exporter, strerror(*error ? -*error : ENOMEM));
    return !otf2_place_is_interrupted();
}

static bool gather_timeline(struct exporter *exporter)
{
    struct export_job job = *exporter->job;

    job.profile = &exporter->plan.view;
    if (exporter->plan.is_whole)
        job.summary.spans = 0; /* or the timeline would say that the other spans are missing */
    return !exporter->plan.has_timeline || otf2_tracks_gather(&exporter->tracks, &job);
}

static void advise(const struct exporter *exporter)
{
    if (!exporter->has_sums)
        return;
    cli_say("spans that were not kept (%s of %s) are in the locations marked " SUM_REMARK
            ", as totals laid end to end and not when they ran",
            say_count(exporter->summed_spans).text, say_count(exporter->job->summary.spans).text);
    if (exporter->job->summary.kept == 0)
        cli_say("for a timeline of them all, record with --trace");
}

static bool write_otf2(const struct export_job *job)
{
    struct exporter exporter = {.job = job, .otf2 = module_load(&otf2_part)};
    char scratch_path[PATH_MAX];
    bool written = false, whole = false;

    signal(SIGXFSZ, SIG_IGN);
    if (exporter.otf2 && otf2_place_choose(&exporter.place, job->path) &&
        (exporter.tracks.scratch.fd = scratch_open(exporter.place.folder, scratch_path)) >= 0) {
        unlink(scratch_path);

        bool planned = otf2_plan_make(&exporter.plan, job) || refuse(&exporter, strerror(ENOMEM));

        whole = planned && gather_timeline(&exporter);
        written = planned && otf2_place_prepare(&exporter.place) && write_archive(&exporter) &&
                  otf2_place_commit(&exporter.place);
        close(exporter.tracks.scratch.fd);
    }
    otf2_place_leave(&exporter.place);
    if (written)
        advise(&exporter);
    otf2_tracks_free(&exporter.tracks);
    otf2_plan_free(&exporter.plan);
    buffer_free(&exporter.name);
    buffer_free(&exporter.times);
    return written && whole;
}

const struct export_format otf2_format = {
    .name = "otf2",
    .extension = "-otf2",
    .summary = "a timeline for Vampir and other HPC tools; several files, so -o takes FOLDER or NAME.otf2",
    .is_timeline = true,
    .write = write_otf2,
};
