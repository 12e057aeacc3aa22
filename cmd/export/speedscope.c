/* The JSON of speedscope: one weighted profile of everything, and one for each thread if there are several. */
#include "export/export.h"
#include "export/sink.h"
#include "export/stacks.h"
#include "text/digits.h"
#include "text/escape.h"

static void put_frames(struct sink *sink, const struct profile *profile, struct buffer *scratch)
{
    for (uint32_t frame = 0; frame < stack_frame_count(profile); frame++) {
        uint32_t site = stack_frame_site(profile, frame);

        buffer_add(&sink->out, frame > 0 ? ",\n{\"name\":" : "\n{\"name\":");
        escape_for_json(&sink->out, stack_frame_name(profile, frame, scratch));
        if (site != NO_INDEX && profile_site_at(profile, site)->file[0]) {
            buffer_add(&sink->out, ",\"file\":");
            escape_for_json(&sink->out, profile_site_at(profile, site)->file);
            buffer_printf(&sink->out, ",\"line\":%u", profile_site_at(profile, site)->line);
        }
        buffer_add(&sink->out, "}");
        sink_spill(sink);
    }
}

static void put_sample(struct buffer *out, const struct stacks *stacks, uint32_t index)
{
    uint32_t frames[STACK_MOST_FRAMES];

    buffer_add(out, "[");
    for (size_t depth = stack_frames(stacks, index, frames); depth-- > 0;) {
        digits_append(out, frames[depth]);
        buffer_add(out, depth > 0 ? "," : "]");
    }
}

static void put_weight(struct buffer *out, const struct stacks *stacks, uint32_t index)
{
    digits_append(out, stack_at(stacks, index)->self_ns);
}

/* The first view draws samples in the order of the file, so each frame's must lie together. */
static void put_list(struct sink *sink, const struct stacks *stacks,
                     void (*put)(struct buffer *out, const struct stacks *stacks, uint32_t index))
{
    const char *separator = "\n";

    for (uint32_t index = stacks->first; index != NO_INDEX; index = stack_next(stacks, index)) {
        if (stack_at(stacks, index)->self_ns == 0)
            continue;
        buffer_add(&sink->out, separator);
        put(&sink->out, stacks, index);
        separator = ",";
        sink_spill(sink);
    }
}

static void put_profile(struct sink *sink, struct stacks *stacks, const char *name)
{
    buffer_add(&sink->out, "\n{\"type\":\"sampled\",\"unit\":\"nanoseconds\",\"name\":");
    escape_for_json(&sink->out, name);
    buffer_add(&sink->out, ",\"startValue\":0,\"endValue\":");
    digits_append(&sink->out, stacks_link(stacks));
    buffer_add(&sink->out, ",\"samples\":[");
    put_list(sink, stacks, put_sample);
    buffer_add(&sink->out, "],\"weights\":[");
    put_list(sink, stacks, put_weight);
    buffer_add(&sink->out, "]}");
    stacks_clear(stacks);
}

static const char *name_thread(const struct profile *profile, uint32_t index, struct buffer *name)
{
    const struct profile_thread *thread = profile_thread_at(profile, index);
    const struct profile_process *process = profile_process_at(profile, thread->process);

    name->length = 0;
    if (process->rank != NO_INDEX)
        buffer_printf(name, "rank %u: ", process->rank);
    else if (PROFILE_COUNT(profile, processes, process) > 1 && !process->stands_for)
        buffer_printf(name, "process %u: ", process->life.pid);
    buffer_add(name, thread->name);
    if (thread->thread_id != 0)
        buffer_printf(name, " (%u)", thread->thread_id);
    return buffer_text(name);
}

static bool write_speedscope(const struct export_job *job)
{
    const struct profile *profile = job->profile;
    struct stacks stacks = {.profile = profile};
    struct buffer scratch = {0};
    bool by_thread = stacks_have_several_threads(profile);
    struct sink sink;

    if (!sink_open(&sink, job->path))
        return false;
    buffer_add(&sink.out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                          "\"exporter\":\"lapse@" LAPSE_VERSION "\",\"name\":");
    escape_for_json(&sink.out, job->summary.life.command);
    buffer_add(&sink.out, ",\"shared\":{\"frames\":[");
    put_frames(&sink, profile, &scratch);
    buffer_add(&sink.out, "]},\"profiles\":[");
    stacks_add_all(&stacks);
    put_profile(&sink, &stacks, "all threads (totals, not in order of time)");
    for (uint32_t thread = 0; by_thread && thread < PROFILE_COUNT(profile, threads, thread) && sink_is_sound(&sink);
         thread++) {
        if (profile_thread_at(profile, thread)->node_count == 0)
            continue;
        buffer_add(&sink.out, ",");
        stacks_add_thread(&stacks, thread);
        put_profile(&sink, &stacks, name_thread(profile, thread, &scratch));
    }
    buffer_add(&sink.out, "]}\n");
    sink.out.failed |= stacks.failed || scratch.failed;
    buffer_free(&scratch);
    return sink_close(&sink);
}

const struct export_format speedscope_format = {
    .name = "speedscope",
    .extension = ".speedscope.json",
    .summary = "flame graphs of the run and of each thread, for speedscope.app",
    .write = write_speedscope,
};
