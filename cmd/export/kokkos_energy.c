/* Form C of Kokkos's energy profiler: a folder for its dashboard, with one below it for each of several processes. */
#include <dirent.h>
#include <math.h>
#include <stdlib.h>

#include "cli.h"
#include "export/csv_field.h"
#include "export/kokkos.h"
#include "text/escape.h"

#define EVENTS_FILE "events.csv"
#define RANK_PREFIX "rank_"

struct folder {
    struct kokkos_export *kokkos;
    const struct profile *profile;
    const struct energy_recording *recording;
    uint32_t process;
    struct buffer path;
    struct sink sink;

    /* A parent ends after its children, so the first of them chooses its id. */
    uint64_t last_id;
    struct map nodes;         /* by thread and path */
    struct buffer parent_ids; /* uint64_t for each of the profile's nodes; 0 while it has no children */
    struct buffer nestings;   /* for each thread of the process */
};

static const char *domain_word(const struct energy_sensor *sensor)
{
    static const char *const words[DOMAINS] = {
        [DOMAIN_PACKAGE] = "CPU_PKG", [DOMAIN_DRAM] = "CPU_DRAM", [DOMAIN_GPU] = "GPU"};

    return sensor->flags & SENSOR_COUNTED ? words[sensor->domain] : NULL; /* the reader adds up all that it is given */
}

static const struct energy_sensor *piece_at(const struct folder *folder, size_t index)
{
    return &ENERGY_ITEMS(folder->profile->energy, pieces, sensor)[folder->recording->first_piece + index];
}

static bool open_file(struct folder *folder, const char *name)
{
    size_t length = folder->path.length;

    buffer_printf(&folder->path, "/%s", name);

    const char *path = buffer_text(&folder->path);

    folder->path.length = length; /* the text stays until the next file */
    return sink_open(&folder->sink, path);
}

/* NULL unless this thread times that path itself. */
static uint64_t *id_of(const struct folder *folder, uint32_t thread, uint32_t path)
{
    uint32_t index = map_get(&folder->nodes, pair_key(thread, path));

    return index == NO_INDEX ? NULL : &BUFFER_ITEMS(&folder->parent_ids, uint64_t)[index];
}

static uint64_t parent_id(struct folder *folder, const struct kokkos_event *event)
{
    for (uint32_t path = event->path; (path = profile_path_at(folder->profile, path)->parent) != NO_INDEX;) {
        uint64_t *id = id_of(folder, event->thread, path);

        if (!id)
            break; /* a context from another thread */
        if (kokkos_sort_of(folder->kokkos, path) != KOKKOS_LEFT_OUT)
            return *id ? *id : (*id = ++folder->last_id);
    }
    return 0;
}

static void add_event(void *context, const struct kokkos_event *event)
{
    struct folder *folder = context;
    struct buffer *out = &folder->sink.out;
    size_t thread = event->thread - profile_process_at(folder->profile, folder->process)->first_thread;
    uint64_t begin_ns = event->begin_unix_ns, end_ns = event->end_unix_ns, parent = parent_id(folder, event);
    uint64_t *chosen = id_of(folder, event->thread, event->path), id = chosen && *chosen ? *chosen : ++folder->last_id;

    if (chosen)
        *chosen = 0;
    nesting_fit(&BUFFER_ITEMS(&folder->nestings, struct nesting)[thread], folder->profile, event->path, &begin_ns,
                &end_ns);
    buffer_printf(out, "%llu,%llu,", (unsigned long long)id, (unsigned long long)parent);
    csv_field(out, kokkos_name(folder->kokkos, event, true), CSV_UNGUARDED);
    buffer_add(out, ",");
    for (const char *letter = event->sort == KOKKOS_REGION ? "user_region" : event->site->category; *letter; letter++)
        buffer_append(out, &(char){(char)(*letter == '_' ? '_' : *letter - 'a' + 'A')}, 1);
    buffer_printf(out, ",%llu,%llu\n", (unsigned long long)begin_ns, (unsigned long long)end_ns);
    folder->kokkos->written++;
    sink_spill(&folder->sink);
}

static bool index_nodes(struct folder *folder)
{
    const struct profile_process *process = profile_process_at(folder->profile, folder->process);
    uint32_t count = 0;

    for (size_t index = process->first_thread; index < process->first_thread + process->thread_count; index++) {
        const struct profile_thread *thread = profile_thread_at(folder->profile, (uint32_t)index);

        for (size_t at = thread->first_node; at < thread->first_node + thread->node_count; at++) {
            const struct profile_node *node = &PROFILE_ITEMS(folder->profile, nodes, node)[at];

            if (!(node->flags & NODE_ASYNC))
                map_set(&folder->nodes, pair_key(node->thread, node->path), count++);
        }
    }
    return buffer_grow(&folder->parent_ids, count * sizeof(uint64_t)) && !folder->nodes.failed &&
           buffer_grow(&folder->nestings, process->thread_count * sizeof(struct nesting));
}

static bool write_events(struct folder *folder)
{
    if (!open_file(folder, EVENTS_FILE))
        return false;
    buffer_add(&folder->sink.out, "id,parent_id,name,category,start_ns,end_ns\n");
    if (index_nodes(folder))
        kokkos_walk(folder->kokkos, folder->process, add_event, folder);
    else
        folder->sink.out.failed = true;
    return sink_close(&folder->sink);
}

/* The dies of one socket have one number, and the reader would take them for one series. */
static uint32_t device_id(const struct folder *folder, size_t index)
{
    uint32_t earlier = 0;

    for (size_t other = 0; other < index; other++)
        earlier += piece_at(folder, other)->domain == piece_at(folder, index)->domain;
    return strstr(piece_at(folder, index)->name, "-die-") ? earlier : piece_at(folder, index)->device;
}

static bool write_power(struct folder *folder)
{
    if (!open_file(folder, "power_samples.csv"))
        return false;
    buffer_add(&folder->sink.out, "timestamp_ns,domain,device_id,power_watts,energy_joules\n");
    for (size_t index = 0; index < folder->recording->piece_count; index++) {
        const struct energy_sensor *piece = piece_at(folder, index);
        struct energy_curve curve = kokkos_curve(folder->kokkos, folder->recording, piece);
        uint32_t device = device_id(folder, index);

        for (size_t at = 0; domain_word(piece) && at < curve.count; at++) {
            double watts = energy_watts_over(curve, curve.points[subtract_or_zero(at, 1)].at_ns,
                                             curve.points[LESSER(at + 1, curve.count - 1)].at_ns);

            if (isnan(watts))
                continue;
            buffer_printf(&folder->sink.out, "%llu,%s,%u,%.3f,", (unsigned long long)curve.points[at].at_ns,
                          domain_word(piece), device, watts);
            if (piece->source == SOURCE_COUNTER)
                buffer_printf(&folder->sink.out, "%.6f", (double)curve.points[at].microjoules / MICROJOULES_PER_JOULE);
            buffer_add(&folder->sink.out, "\n");
            sink_spill(&folder->sink);
        }
    }
    return sink_close(&folder->sink);
}

static bool write_metadata(struct folder *folder)
{
    const struct profile_process *process = profile_process_at(folder->profile, folder->process);
    struct buffer *out = &folder->sink.out;

    if (!open_file(folder, "metadata.json"))
        return false;
    buffer_add(out, "{\"spec_version\": \"1.0\", \"app_name\": ");
    escape_for_json(out, process->program);
    buffer_add(out, ", \"hostname\": ");
    escape_for_json(out, process->life.host);
    buffer_printf(out, ", \"start_epoch_ns\": %llu}\n", (unsigned long long)process->life.start_unix_ns);
    return sink_close(&folder->sink);
}

static struct folder folder_for(struct kokkos_export *kokkos, size_t index)
{
    const struct profile *profile = kokkos->job->profile;
    uint32_t process = kokkos_process_at(kokkos, index);

    return (struct folder){.kokkos = kokkos,
                           .profile = profile,
                           .recording = energy_recording_of(profile, profile_process_at(profile, process)->run_id),
                           .process = process};
}

/* `rank` is NO_INDEX for the top folder. */
static bool write_folder(struct folder folder, uint32_t rank)
{
    buffer_add(&folder.path, folder.kokkos->job->path);
    if (rank != NO_INDEX)
        buffer_printf(&folder.path, "/" RANK_PREFIX "%u", rank);

    bool written = kokkos_make_folder(buffer_text(&folder.path)) && write_power(&folder) && write_metadata(&folder) &&
                   write_events(&folder);

    buffer_free(&folder.path);
    map_free(&folder.nodes);
    buffer_free(&folder.parent_ids);
    buffer_free(&folder.nestings);
    return written;
}

static bool all_have_power(struct kokkos_export *kokkos)
{
    for (size_t index = 0; index < kokkos_process_count(kokkos); index++) {
        struct folder folder = folder_for(kokkos, index);
        bool has_power = false;

        for (size_t at = 0; folder.recording && at < folder.recording->piece_count; at++)
            has_power |= domain_word(piece_at(&folder, at)) &&
                         curve_end(kokkos_curve(kokkos, folder.recording, piece_at(&folder, at))).measured_ns > 0;
        if (!has_power) {
            cli_say("this format needs power, and %s; --format kokkos-csv writes the times alone",
                    folder.recording ? "no sensor was read (`lapse report` says why)"
                                     : "the program was not recorded with --energy");
            return false;
        }
    }
    return true;
}

/* Maps the number of each folder to its process. Returns false unless those are the processes' own ranks. */
static bool number_by_rank(const struct kokkos_export *kokkos, struct map *numbers)
{
    for (uint32_t index = 0; index < kokkos_process_count(kokkos); index++) {
        uint32_t rank = profile_process_at(kokkos->job->profile, kokkos_process_at(kokkos, index))->rank;

        if (rank == NO_INDEX || map_get(numbers, rank) != NO_INDEX)
            return false;
        map_set(numbers, rank, index);
    }
    return true;
}

/* The reader would take what an earlier export left for part of this one, or in its place. */
static bool is_free_of_others(const char *path, const struct map *numbers)
{
    DIR *listing = numbers->count > 0 ? opendir(path) : NULL;
    bool is_free = true;

    for (const struct dirent *entry; is_free && listing && (entry = readdir(listing));) {
        bool is_rank = strncmp(entry->d_name, RANK_PREFIX, strlen(RANK_PREFIX)) == 0;

        is_free = is_rank ? map_get(numbers, strtoull(entry->d_name + strlen(RANK_PREFIX), NULL, 10)) != NO_INDEX
                          : strcmp(entry->d_name, EVENTS_FILE) != 0;
        if (!is_free)
            cli_say("'%s' has %s from another export; remove it, or name another folder with -o", path, entry->d_name);
    }
    if (listing)
        closedir(listing);
    return is_free;
}

static bool write_folders(struct kokkos_export *kokkos)
{
    size_t count = kokkos_process_count(kokkos);
    struct map numbers = {0};
    bool by_rank = number_by_rank(kokkos, &numbers);

    if (!by_rank)
        map_free(&numbers);
    for (uint32_t index = 0; !by_rank && count > 1 && index < count; index++)
        map_set(&numbers, index, index);

    bool written = kokkos_make_folder(kokkos->job->path) && is_free_of_others(kokkos->job->path, &numbers);

    for (uint32_t index = 0; written && index < count; index++) {
        struct folder folder = folder_for(kokkos, index);

        written = write_folder(folder, by_rank     ? profile_process_at(folder.profile, folder.process)->rank
                                       : count > 1 ? index
                                                   : NO_INDEX);
    }
    if (written && !by_rank && count > 1)
        cli_say("the processes are not the ranks of one job, so the folders are numbered in the order of their starts");
    map_free(&numbers);
    return written;
}

static bool export_energy(const struct export_job *job)
{
    struct kokkos_export kokkos;
    bool written = kokkos_begin(&kokkos, job) && all_have_power(&kokkos) && write_folders(&kokkos);

    return kokkos_end(&kokkos, written);
}

const struct export_format kokkos_energy_format = {
    .name = "kokkos-energy",
    .extension = "-energy",
    .summary = "events and power for its dashboard; -o takes a folder",
    .is_timeline = true,
    .write = export_energy,
};
