/* pprof's profile.proto: a sample for each stack of each thread, with its runs and self time. */
#include "cli.h"
#include "export/export.h"
#include "export/module.h"
#include "export/protobuf.h"
#include "export/sink.h"
#include "export/stacks.h"
#include "modules/gzip.h"
#include "report/page.h"

#define SQUEEZE_BYTES ((size_t)64 << 10)
#define ONLY_MAPPING 1

/* The numbers of the fields in each message. */
/* clang-format off */
enum { TOP_SAMPLE_TYPE = 1, TOP_SAMPLE, TOP_MAPPING, TOP_LOCATION, TOP_FUNCTION, TOP_STRING, TOP_TIME = 9, TOP_DURATION,
       TOP_COMMENT = 13, TOP_DEFAULT_TYPE };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_LINE };
/* clang-format on */

struct pprof {
    const struct profile *profile;
    struct sink sink;
    const struct gzip_module *gzip; /* NULL without zlib */
    struct gzip *squeezer;
    struct buffer out;      /* not yet compressed */
    struct buffer labels;   /* of the present thread, coded */
    struct buffer declared; /* a bool for each frame */
    struct buffer scratch;
    uint64_t strings, thread_key, pid_key, rank_key;
    bool has_several_threads, clamped;
};

static void pass_on(struct pprof *pprof, bool last)
{
    if (!last && pprof->out.length < SQUEEZE_BYTES)
        return;
    if (pprof->squeezer)
        pprof->gzip->add(pprof->squeezer, &pprof->out, &pprof->sink.out, last);
    else
        buffer_append(&pprof->sink.out, pprof->out.bytes, pprof->out.length);
    pprof->out.length = 0;
    sink_spill(&pprof->sink);
}

/* Fields may come in any order, so a string joins the table just before the message that needs it. */
static uint64_t add_string(struct pprof *pprof, const char *text)
{
    if (!*text && pprof->strings > 0)
        return 0;
    proto_text(&pprof->out, TOP_STRING, text);
    return pprof->strings++;
}

/* A sample type is a name and a unit, a label a key and a text, a line a function and a number. */
static void put_pair(struct buffer *out, unsigned field, uint64_t first, uint64_t second)
{
    size_t opened = proto_open(out, field);

    proto_number(out, 1, first);
    proto_number(out, 2, second);
    proto_close(out, opened);
}

static uint64_t put_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
    uint64_t name_id = add_string(pprof, name), unit_id = add_string(pprof, unit);

    put_pair(&pprof->out, TOP_SAMPLE_TYPE, name_id, unit_id);
    return name_id;
}

/* It says that all names are known, so that pprof looks for no symbols. */
static void put_mapping(struct pprof *pprof)
{
    const struct profile *profile = pprof->profile;
    uint64_t file = add_string(pprof, profile->processes.length > 0 ? profile_process_at(profile, 0)->program : "");
    size_t opened = proto_open(&pprof->out, TOP_MAPPING);

    proto_number(&pprof->out, MAPPING_ID, ONLY_MAPPING);
    proto_number(&pprof->out, MAPPING_FILE, file);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        proto_number(&pprof->out, field, true);
    proto_close(&pprof->out, opened);
}

static void put_heading(struct pprof *pprof, const struct summary *summary)
{
    struct buffer notes = {0};

    add_string(pprof, "");
    pprof->thread_key = add_string(pprof, "thread");
    pprof->pid_key = add_string(pprof, "pid");
    pprof->rank_key = add_string(pprof, "rank");
    put_sample_type(pprof, "spans", "count");
    proto_number(&pprof->out, TOP_DEFAULT_TYPE, put_sample_type(pprof, "time", "nanoseconds"));
    proto_number(&pprof->out, TOP_TIME, summary->life.start_unix_ns);
    proto_number(&pprof->out, TOP_DURATION, summary->life.wall_ns);
    put_mapping(pprof);
    notes_gather(&notes, &(struct page){.profile = pprof->profile, .summary = *summary});
    for (size_t at = 0; at < notes.length && !notes.failed; at += strlen(notes.bytes + at) + 1)
        proto_number(&pprof->out, TOP_COMMENT, add_string(pprof, notes.bytes + at));
    pprof->out.failed |= notes.failed;
    buffer_free(&notes);
}

/* A function has no system name, or pprof would strip the arguments from its name and join it with others. */
static void declare_frame(struct pprof *pprof, uint32_t frame)
{
    uint32_t index = stack_frame_site(pprof->profile, frame);
    const struct profile_site *site = index == NO_INDEX ? NULL : profile_site_at(pprof->profile, index);
    uint64_t name = add_string(pprof, stack_frame_name(pprof->profile, frame, &pprof->scratch));
    uint64_t file = add_string(pprof, site ? site->file : ""), line = site ? site->line : 0;
    struct buffer *out = &pprof->out;
    size_t opened = proto_open(out, TOP_FUNCTION);

    proto_number(out, FUNCTION_ID, frame + 1);
    proto_number(out, FUNCTION_NAME, name);
    proto_number(out, FUNCTION_FILE, file);
    proto_number(out, FUNCTION_LINE, line);
    proto_close(out, opened);
    opened = proto_open(out, TOP_LOCATION);
    proto_number(out, LOCATION_ID, frame + 1);
    proto_number(out, LOCATION_MAPPING, ONLY_MAPPING);
    put_pair(out, LOCATION_LINE, frame + 1, line);
    proto_close(out, opened);
}

/* As text, since pprof drops a number that is 0. */
static void add_number_label(struct pprof *pprof, uint64_t key, uint32_t number)
{
    char digits[16];

    snprintf(digits, sizeof digits, "%u", number);
    put_pair(&pprof->labels, SAMPLE_LABEL, key, add_string(pprof, digits));
}

/* pprof draws a box for each label, so there is none that all samples would share. */
static void choose_labels(struct pprof *pprof, const struct profile_thread *thread)
{
    const struct profile_process *process = profile_process_at(pprof->profile, thread->process);

    pprof->labels.length = 0;
    if (pprof->has_several_threads)
        put_pair(&pprof->labels, SAMPLE_LABEL, pprof->thread_key, add_string(pprof, thread->name));
    if (process->stands_for || PROFILE_COUNT(pprof->profile, processes, process) == 1)
        return;
    if (process->rank != NO_INDEX)
        add_number_label(pprof, pprof->rank_key, process->rank);
    else
        add_number_label(pprof, pprof->pid_key, process->life.pid);
}

static void put_value(struct pprof *pprof, uint128 value)
{
    pprof->clamped |= value > INT64_MAX;
    proto_packed_number(&pprof->out, (uint64_t)LESSER(value, INT64_MAX));
}

static void put_sample(struct pprof *pprof, const struct stacks *stacks, uint32_t index)
{
    uint32_t frames[STACK_MOST_FRAMES];
    struct buffer *out = &pprof->out;
    size_t depth = stack_frames(stacks, index, frames);
    size_t sample = proto_open(out, TOP_SAMPLE), list = proto_open(out, SAMPLE_LOCATIONS);

    for (size_t at = 0; at < depth; at++)
        proto_packed_number(out, frames[at] + 1);
    proto_close(out, list);
    list = proto_open(out, SAMPLE_VALUES);
    put_value(pprof, stack_at(stacks, index)->count);
    put_value(pprof, stack_at(stacks, index)->self_ns);
    proto_close(out, list);
    buffer_append(out, pprof->labels.bytes, pprof->labels.length);
    proto_close(out, sample);
}

static void put_thread(struct pprof *pprof, uint32_t thread)
{
    struct stacks stacks = {.profile = pprof->profile};
    bool *declared = BUFFER_ITEMS(&pprof->declared, bool);

    stacks_add_thread(&stacks, thread);
    if (stacks_count(&stacks) > 0)
        choose_labels(pprof, profile_thread_at(pprof->profile, thread));
    for (uint32_t index = 0; index < stacks_count(&stacks); index++) {
        const struct stack *stack = stack_at(&stacks, index);

        if (!declared[stack->frame])
            declare_frame(pprof, stack->frame);
        declared[stack->frame] = true;
        if (stack->count > 0 || stack->self_ns > 0)
            put_sample(pprof, &stacks, index);
        pass_on(pprof, false);
    }
    pprof->sink.out.failed |= stacks.failed;
    stacks_clear(&stacks);
}

static bool write_pprof(const struct export_job *job)
{
    struct pprof pprof = {.profile = job->profile,
                          .gzip = module_load(&gzip_part),
                          .has_several_threads = stacks_have_several_threads(job->profile)};

    if (!pprof.gzip)
        cli_say("the file is not compressed, which pprof itself accepts");
    if (!sink_open(&pprof.sink, job->path))
        return false;
    pprof.squeezer = pprof.gzip ? pprof.gzip->open() : NULL;
    pprof.sink.out.failed |=
        !buffer_grow(&pprof.declared, stack_frame_count(job->profile)) || (pprof.gzip && !pprof.squeezer);
    put_heading(&pprof, &job->summary);
    for (uint32_t thread = 0; thread < PROFILE_COUNT(job->profile, threads, thread) && sink_is_sound(&pprof.sink);
         thread++)
        put_thread(&pprof, thread);
    pass_on(&pprof, true);
    pprof.sink.out.failed |= pprof.out.failed || pprof.labels.failed || pprof.scratch.failed;
    buffer_free(&pprof.out);
    buffer_free(&pprof.labels);
    buffer_free(&pprof.declared);
    buffer_free(&pprof.scratch);
    if (pprof.clamped)
        cli_say("pprof holds no time above 292 years, so some were clamped to that; `lapse report` has the true ones");
    return sink_close(&pprof.sink);
}

const struct export_format pprof_format = {
    .name = "pprof",
    .extension = ".pprof",
    .summary = "stacks with their time and runs, labelled by thread and rank, for pprof",
    .write = write_pprof,
};
