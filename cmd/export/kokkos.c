#include "export/kokkos.h"

#include <string.h>

#include "cli.h"
#include "format/writer.h"
#include "report/units.h"

#define COPY_PREFIX "deep_copy "
#define ARROW " -> "

const char *const kokkos_time_units[] = {"ms", "us", "ns", NULL};
static const uint64_t units_ns[] = {NS_PER_MS, NS_PER_US, 1};

struct trace_chunk {
    uint64_t process_id;
    size_t order, length;
    const char *bytes;
};

struct walk {
    struct kokkos_export *kokkos;
    uint32_t process;
    void (*visit)(void *context, const struct kokkos_event *event);
    void *context;
};

static enum kokkos_sort sort_of(const struct profile_site *site)
{
    static const struct {
        const char *category;
        enum kokkos_sort sort;
    } sorts[] = {{"parallel_for", KOKKOS_KERNEL}, {"parallel_reduce", KOKKOS_KERNEL}, {"parallel_scan", KOKKOS_KERNEL},
                 {"deep_copy", KOKKOS_DEEP_COPY}, {"region", KOKKOS_REGION},          {"", KOKKOS_REGION}};

    for (size_t index = 0; index < COUNT_OF(sorts) && site->flags & LAPSE_KEEP; index++)
        if (strcmp(site->category, sorts[index].category) == 0)
            return sorts[index].sort;
    return KOKKOS_LEFT_OUT;
}

static bool has_events(const struct kokkos_export *kokkos, const struct profile_process *process)
{
    const struct profile *profile = kokkos->job->profile;

    for (size_t index = process->first_thread; index < process->first_thread + process->thread_count; index++) {
        const struct profile_thread *thread = profile_thread_at(profile, (uint32_t)index);

        for (size_t at = 0; BUFFER_ITEMS(&kokkos->choice.chosen_threads, bool)[index] && at < thread->node_count;
             at++) {
            const struct profile_node *node = &PROFILE_ITEMS(profile, nodes, node)[thread->first_node + at];

            if (!(node->flags & NODE_ASYNC) && kokkos_sort_of(kokkos, node->path) != KOKKOS_LEFT_OUT)
                return true;
        }
    }
    return false;
}

static int by_process(const void *left, const void *right)
{
    const struct trace_chunk *a = left, *b = right;

    return a->process_id != b->process_id ? ORDER_OF(a->process_id, b->process_id) : ORDER_OF(a->order, b->order);
}

/* So that the time of an export does not grow with the square of its ranks. */
static void index_chunks(struct kokkos_export *kokkos)
{
    const struct profile *profile = kokkos->job->profile;

    for (size_t index = 0; index < PROFILE_COUNT(profile, images, image); index++) {
        const struct profile_image *image = &PROFILE_ITEMS(profile, images, image)[index];
        struct reader reader;

        reader_open(&reader, image->bytes.bytes, image->bytes.length);
        reader.mapped = image->mapped;
        for (struct chunk chunk; reader_next(&reader, &chunk);)
            if (chunk.type == CHUNK_TRACE)
                buffer_append(&kokkos->chunks,
                              &(struct trace_chunk){chunk.id, kokkos->chunks.length, reader.at - chunk.offset,
                                                    reader.bytes + chunk.offset},
                              sizeof(struct trace_chunk));
    }
    buffer_sort(&kokkos->chunks, sizeof(struct trace_chunk), by_process);
}

bool kokkos_begin(struct kokkos_export *kokkos, const struct export_job *job)
{
    const struct profile *profile = job->profile;
    bool has_any = false;

    *kokkos = (struct kokkos_export){
        .job = job, .unit = kokkos_time_units[job->time_unit], .unit_ns = units_ns[job->time_unit], .choice.job = job};
    if (!tracks_prepare(&kokkos->choice) || !buffer_grow(&kokkos->sorts, PROFILE_COUNT(profile, sites, site))) {
        kokkos->error = -ENOMEM;
        return false;
    }
    for (uint32_t site = 0; site < PROFILE_COUNT(profile, sites, site); site++) {
        enum kokkos_sort sort = sort_of(profile_site_at(profile, site));

        has_any |= sort != KOKKOS_LEFT_OUT;
        kokkos->sorts.bytes[site] =
            (char)(BUFFER_ITEMS(&kokkos->choice.chosen_sites, bool)[site] ? sort : KOKKOS_LEFT_OUT);
    }
    for (uint32_t process = 0; process < PROFILE_COUNT(profile, processes, process); process++)
        if (has_events(kokkos, profile_process_at(profile, process)))
            buffer_append(&kokkos->processes, &process, sizeof process);
    if (PROFILE_COUNT(profile, processes, process) > 1)
        index_chunks(kokkos);
    if (kokkos->processes.failed || kokkos->chunks.failed)
        kokkos->error = -ENOMEM;
    else if (!has_any)
        cli_say("the profile has no single runs of kernels, regions or deep copies; record a Kokkos program with: "
                "lapse run --trace --energy --kokkos-fence");
    else if (kokkos_process_count(kokkos) == 0)
        cli_say("nothing in the profile fits that choice of site, thread and rank");
    return !kokkos->error && kokkos_process_count(kokkos) > 0;
}

static void advise(const struct kokkos_export *kokkos)
{
    const struct profile *profile = kokkos->job->profile;
    bool has_launches = false;

    for (uint32_t site = 0; site < PROFILE_COUNT(profile, sites, site); site++)
        has_launches |=
            kokkos->sorts.bytes[site] == KOKKOS_KERNEL && profile_site_at(profile, site)->flags & LAPSE_LAUNCH;
    if (kokkos->written == 0)
        cli_say("no kept kernel, region or deep copy fits that choice of time, site, thread and rank");
    if (has_launches)
        cli_say("the times of GPU kernels are those of their launches; for run times, record with --kokkos-fence");
    if (kokkos->rounded_away > 0)
        cli_say("%s of %s durations are written as 0 %s; to keep them, add: --time-unit ns",
                say_count(kokkos->rounded_away).text, say_count(kokkos->written).text, kokkos->unit);
    if (kokkos->has_open)
        cli_say("spans that were still open are written as ending with their process");
    if (kokkos->job->summary.kept_lost > 0)
        cli_say("%s kept spans were lost while recording, and are missing here",
                say_count(kokkos->job->summary.kept_lost).text);
}

bool kokkos_end(struct kokkos_export *kokkos, bool written)
{
    int error = kokkos->scratch.failed ? -ENOMEM : kokkos->error;

    if (error == -EBADMSG)
        cli_say("some kept spans are damaged, and were left out");
    else if (error)
        cli_say("cannot export the profile: %s", strerror(-error));
    else if (written)
        advise(kokkos);
    tracks_free(&kokkos->choice);
    buffer_free(&kokkos->processes);
    buffer_free(&kokkos->sorts);
    buffer_free(&kokkos->scratch);
    buffer_free(&kokkos->chunks);
    return written && !error;
}

static uint64_t chosen_from(const struct export_job *job)
{
    return job->choice.from_ns ? narrow_or_max((uint128)job->summary.life.start_unix_ns + job->choice.from_ns) : 0;
}

static uint64_t chosen_to(const struct export_job *job)
{
    return job->choice.to_ns ? narrow_or_max((uint128)job->summary.life.start_unix_ns + job->choice.to_ns) : UINT64_MAX;
}

static void on_span(void *context, const struct trace_source *source, const struct profile_span *span)
{
    const struct walk *walk = context;
    const struct export_job *job = walk->kokkos->job;
    struct kokkos_event event = {
        .sort = kokkos_sort_of(walk->kokkos, span->path),
        .site = profile_site_at(job->profile, profile_path_at(job->profile, span->path)->site),
        .thread = source->thread,
        .path = span->path,
        .begin_unix_ns = span_begin_unix_ns(span),
        .end_unix_ns = span->end_unix_ns,
    };

    if (source->process != walk->process || span->async || event.sort == KOKKOS_LEFT_OUT ||
        !BUFFER_ITEMS(&walk->kokkos->choice.chosen_threads, bool)[source->thread] ||
        event.end_unix_ns < chosen_from(job) || event.begin_unix_ns > chosen_to(job))
        return;
    walk->kokkos->has_open |= span->open;
    walk->visit(walk->context, &event);
}

static void on_event(void *context, const struct trace_source *source, const struct trace_event *event)
{
    (void)context, (void)source, (void)event;
}

static void on_gap(void *context, const struct trace_source *source, uint64_t unix_ns, uint64_t lost)
{
    (void)context, (void)source, (void)unix_ns, (void)lost;
}

static bool on_progress(void *context, uint64_t done)
{
    (void)context, (void)done;
    return true;
}

static void copy_chunks(const struct kokkos_export *kokkos, uint64_t process_id, struct buffer *image)
{
    const struct trace_chunk *chunks = BUFFER_ITEMS(&kokkos->chunks, struct trace_chunk);
    size_t count = BUFFER_COUNT(&kokkos->chunks, struct trace_chunk), first = 0;

    for (size_t end = count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (chunks[middle].process_id < process_id)
            first = middle + 1;
        else
            end = middle;
    }
    image_begin(image, 0);
    for (; first < count && chunks[first].process_id == process_id; first++)
        buffer_append(image, chunks[first].bytes, chunks[first].length);
    image_end(image);
}

static void visit_open_spans(struct walk *walk, const struct profile *profile)
{
    const struct profile_process *process = profile_process_at(profile, walk->process);

    for (size_t index = process->first_thread; index < process->first_thread + process->thread_count; index++) {
        const struct profile_thread *thread = profile_thread_at(profile, (uint32_t)index);

        for (size_t depth = thread->frame_count; depth-- > 0;) {
            const struct profile_frame *frame = &PROFILE_ITEMS(profile, frames, frame)[thread->first_frame + depth];

            on_span(walk, &(struct trace_source){NO_INDEX, walk->process, (uint32_t)index},
                    &(struct profile_span){.path = frame->path,
                                           .open = true,
                                           .end_unix_ns = process->life.start_unix_ns + process->life.wall_ns,
                                           .duration_ns = frame->open_ns});
        }
    }
}

void kokkos_walk(struct kokkos_export *kokkos, uint32_t process,
                 void (*visit)(void *context, const struct kokkos_event *event), void *context)
{
    struct walk walk = {kokkos, process, visit, context};
    struct profile narrowed = *kokkos->job->profile;
    struct profile_image own = {0};

    if (kokkos->chunks.length > 0) {
        copy_chunks(kokkos, profile_process_at(&narrowed, process)->id, &own.bytes);
        narrowed.images = (struct buffer){.bytes = (char *)&own, .length = sizeof own};
    }
    int error = own.bytes.failed
                    ? -ENOMEM
                    : trace_walk(&narrowed, &(struct trace_visitor){&walk, on_span, on_event, on_gap, on_progress});

    kokkos->error = kokkos->error ? kokkos->error : error;
    visit_open_spans(&walk, &narrowed);
    buffer_free(&own.bytes);
}

/* The adapter writes "deep_copy SOURCE -> DESTINATION (SPACE -> SPACE)", with no arrow in the source. */
const char *kokkos_name(struct kokkos_export *kokkos, const struct kokkos_event *event, bool with_source)
{
    const char *name = event->site->name;
    const char *arrow = event->sort == KOKKOS_DEEP_COPY ? strstr(name, ARROW) : NULL, *spaces = strrchr(name, '(');

    if (!arrow || strncmp(name, COPY_PREFIX, strlen(COPY_PREFIX)) != 0 || !spaces || spaces <= arrow + strlen(ARROW))
        return name;

    const char *start = with_source ? LESSER(name + strlen(COPY_PREFIX), arrow) : arrow + strlen(ARROW);

    kokkos->scratch.length = 0;
    buffer_append(&kokkos->scratch, start, (size_t)(spaces - 1 - start));
    return buffer_text(&kokkos->scratch);
}

void kokkos_times(struct kokkos_export *kokkos, const struct kokkos_event *event, unsigned long long times[3])
{
    times[0] = event->begin_unix_ns / kokkos->unit_ns;
    times[1] = event->end_unix_ns / kokkos->unit_ns;
    times[2] = times[1] - times[0];
    kokkos->written++;
    kokkos->rounded_away += times[2] == 0 && kokkos->unit_ns > 1;
}

void kokkos_add_prefix(const struct kokkos_export *kokkos, uint32_t process, struct buffer *out)
{
    const struct life *life = &profile_process_at(kokkos->job->profile, process)->life;

    for (const char *letter = life->host; *letter; letter++)
        buffer_append(out, *letter == '/' || *letter <= ' ' || *letter > '~' ? "_" : letter, 1);
    buffer_printf(out, "-%u", life->pid);
}

bool kokkos_make_folder(const char *path)
{
    struct stat status;

    if (strcmp(path, "-") == 0) {
        cli_say("this format is several files; name a folder for them with -o");
        return false;
    }
    if (mkdir(path, 0777) == 0 || (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    cli_say("cannot make the folder '%s': %s; name another with -o", path, strerror(errno));
    return false;
}

struct energy_curve kokkos_curve(const struct kokkos_export *kokkos, const struct energy_recording *recording,
                                 const struct energy_sensor *piece)
{
    const struct energy_store *store = kokkos->job->profile->energy;
    struct energy_curve curve = sensor_curve(store, &ENERGY_ITEMS(store, sensors, sensor)[piece->whole]);
    uint64_t to_ns = LESSER(recording->end_unix_ns, chosen_to(kokkos->job));
    uint64_t from_ns = LESSER(GREATER(recording->start_unix_ns, chosen_from(kokkos->job)), to_ns);
    size_t first = subtract_or_zero(curve_after(curve, from_ns), 1);
    size_t last = LESSER(curve_after(curve, subtract_or_zero(to_ns, 1)), curve.count - 1);

    return (struct energy_curve){curve.points + first, subtract_or_zero(last, first) + 1};
}
