/* Form A of Kokkos's energy profiler: up to four files for each process. */
#include <math.h>
#include <unistd.h>

#include "cli.h"
#include "export/csv_field.h"
#include "export/kokkos.h"

/* No rows, no file: it is opened at its first. */
struct table_file {
    struct kokkos_export *kokkos;
    enum kokkos_sort sort;
    struct buffer path;
    struct sink sink;
    bool was_tried, is_open;
};

static void name_file(struct table_file *file, uint32_t process, const char *ending)
{
    const char *folder = file->kokkos->job->path;

    buffer_printf(&file->path, "%s%s", folder, folder[0] && folder[strlen(folder) - 1] == '/' ? "" : "/");
    kokkos_add_prefix(file->kokkos, process, &file->path);
    buffer_printf(&file->path, "_%s.csv", ending);
}

/* Returns true if the file has just been opened, and needs its heading. */
static bool open_once(struct table_file *file)
{
    if (file->was_tried)
        return false;
    file->was_tried = true;
    file->is_open = sink_open(&file->sink, buffer_text(&file->path));
    return file->is_open;
}

/* A file of an earlier export would pass for part of this one. */
static bool finish(struct table_file *file, const char *what)
{
    bool written = file->is_open ? sink_close(&file->sink) : !file->was_tried;

    if (file->is_open && written)
        cli_print("%s data exported to %s", what, buffer_text(&file->path));
    else if (written)
        unlink(buffer_text(&file->path));
    buffer_free(&file->path);
    return written;
}

static void add_row(void *context, const struct kokkos_event *event)
{
    struct table_file *file = context;
    const char *unit = file->kokkos->unit;
    bool is_kernel = file->sort == KOKKOS_KERNEL;
    unsigned long long times[3];

    if (event->sort != file->sort)
        return;
    if (open_once(file))
        buffer_printf(&file->sink.out, "name,%sstart_time_epoch_%s,end_time_epoch_%s,duration_%s\n",
                      is_kernel ? "type," : "", unit, unit, unit);
    if (!file->is_open)
        return;
    kokkos_times(file->kokkos, event, times);
    csv_field(&file->sink.out, kokkos_name(file->kokkos, event, false), CSV_UNGUARDED);
    buffer_printf(&file->sink.out, ",%s%s%llu,%llu,%llu\n", is_kernel ? event->site->category : "",
                  is_kernel ? "," : "", times[0], times[1], times[2]);
    sink_spill(&file->sink);
}

static bool write_timings(struct kokkos_export *kokkos, uint32_t process, enum kokkos_sort sort)
{
    static const char *const endings[KOKKOS_SORTS] = {"kernels", "regions", "deepcopies"};
    static const char *const whats[KOKKOS_SORTS] = {"Timing", "Region", "Deep copy"};
    struct table_file file = {.kokkos = kokkos, .sort = sort};

    name_file(&file, process, endings[sort]);
    kokkos_walk(kokkos, process, add_row, &file);
    return finish(&file, whats[sort]);
}

/* The sum over the GPUs, around one point of a curve. NAN if any has a gap there. */
static double total_watts(const struct buffer *curves, size_t index)
{
    const struct energy_curve *all = BUFFER_ITEMS(curves, struct energy_curve);
    uint64_t from_ns = all->points[subtract_or_zero(index, 1)].at_ns,
             to_ns = all->points[LESSER(index + 1, all->count - 1)].at_ns;
    double watts = 0;

    for (size_t gpu = 0; gpu < BUFFER_COUNT(curves, struct energy_curve); gpu++)
        watts += energy_watts_over(all[gpu], from_ns, to_ns);
    return watts;
}

static bool write_power(struct kokkos_export *kokkos, uint32_t process)
{
    const struct profile *profile = kokkos->job->profile;
    const struct energy_recording *recording =
        energy_recording_of(profile, profile_process_at(profile, process)->run_id);
    struct table_file file = {.kokkos = kokkos};
    struct buffer curves = {0};
    bool is_usual = kokkos->unit_ns == NS_PER_MS;

    name_file(&file, process, "nvml_power_samples");
    for (size_t index = 0; recording && index < recording->piece_count; index++) {
        const struct energy_sensor *piece =
            &ENERGY_ITEMS(profile->energy, pieces, sensor)[recording->first_piece + index];
        struct energy_curve curve = kokkos_curve(kokkos, recording, piece);

        if (piece->domain == DOMAIN_GPU)
            buffer_append(&curves, &curve, sizeof curve);
    }
    const struct energy_curve *first = curves.length > 0 ? BUFFER_ITEMS(&curves, struct energy_curve) : NULL;

    for (size_t index = 0; first && index < first->count; index++) {
        double watts = total_watts(&curves, index);

        if (!isnan(watts) && open_once(&file))
            buffer_printf(&file.sink.out, "timestamp%s%s,power_watts\n", is_usual ? "" : "_epoch_",
                          is_usual ? "" : kokkos->unit);
        if (!isnan(watts) && file.is_open)
            buffer_printf(&file.sink.out, "%llu,%.3f\n",
                          (unsigned long long)(first->points[index].at_ns / kokkos->unit_ns), watts);
    }
    kokkos->scratch.failed |= curves.failed;
    buffer_free(&curves);
    return finish(&file, "Power");
}

static bool export_csv(const struct export_job *job)
{
    struct kokkos_export kokkos;
    bool written = kokkos_begin(&kokkos, job) && kokkos_make_folder(job->path);

    for (size_t index = 0; written && index < kokkos_process_count(&kokkos); index++) {
        for (int sort = 0; written && sort < KOKKOS_SORTS; sort++)
            written = write_timings(&kokkos, kokkos_process_at(&kokkos, index), (enum kokkos_sort)sort);
        written = written && write_power(&kokkos, kokkos_process_at(&kokkos, index));
    }
    return kokkos_end(&kokkos, written && cli_finish(0) == 0);
}

const struct export_format kokkos_csv_format = {
    .name = "kokkos-csv",
    .extension = "-kokkos",
    .summary = "the CSV files of Kokkos's energy profiler; -o takes a folder",
    .is_timeline = true,
    .write = export_csv,
};
