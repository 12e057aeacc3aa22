#include "runtime/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "format/output.h"
#include "format/seal.h"
#include "profile/bins.h"
#include "record/thread.h"
#include "report/report.h"

struct lapse_snapshot {
    struct profile profile;
    struct rows tree, flat;
};

static int seal_self(struct buffer *image)
{
    struct segment_view view;

    if (!process_open())
        return -ENOMEM;
    threads_refresh_system_names();

    int error = view_of_own(&view, &this_process->segment);

    image_begin(image, recorder_settings.run_id);
    error = error ? error : seal_view(image, &view);
    image_end(image);
    view_close(&view);
    return error;
}

static int load_self(struct profile *profile)
{
    struct buffer image = {0};
    int error = seal_self(&image);

    profile_add_image(profile, &image, "this process");
    return error ? error : profile_load(profile);
}

int snapshot_take(lapse_snapshot **result)
{
    KEEP_ERRNO;
    lapse_snapshot *snapshot = calloc(1, sizeof *snapshot);

    if (!snapshot)
        return -ENOMEM;

    int error = load_self(&snapshot->profile);

    if (!error)
        error = rows_select(&snapshot->tree, &snapshot->profile, ALL_THREADS, &(struct selection){0});
    if (!error)
        error = rows_select(&snapshot->flat, &snapshot->profile, ALL_THREADS,
                            &(struct selection){.flat = true, .sort = SORT_TOTAL});
    if (error)
        snapshot_free(snapshot);
    else
        *result = snapshot;
    return error;
}

static void give_figures(const lapse_snapshot *snapshot, const struct row *row, lapse_figures *theirs)
{
    const struct profile_site *site = profile_site_at(&snapshot->profile, row->site);
    const struct figures *figures = &row->figures;
    const struct sums *sums = &figures->sums;
    lapse_figures ours = {
        .size = theirs->size ? theirs->size : offsetof(lapse_figures, work) + sizeof ours.work,
        .name = site->name,
        .depth = row->depth,
        .kind = site->kind,
        .count = sums->count,
        .total_ns = narrow_or_max(sums->total_ns),
        .self_ns = narrow_or_max(sums->self_ns),
        .min_ns = sums->min_ns,
        .max_ns = sums->max_ns,
        .stddev_ns = figures->stddev_ns,
        .p50_ns = figures->p50_ns,
        .p90_ns = figures->p90_ns,
        .p99_ns = figures->p99_ns,
        .p999_ns = figures->p999_ns,
        .p9999_ns = figures->p9999_ns,
        .open = sums->open,
        .open_ns = narrow_or_max(sums->open_ns),
        .missed = sums->missed,
        .work = narrow_or_max(sums->work),
    };

    memcpy(theirs, &ours, LESSER(ours.size, sizeof ours));
}

int snapshot_row(const lapse_snapshot *snapshot, size_t index, lapse_figures *figures)
{
    if (index >= rows_count(&snapshot->tree))
        return -ENOENT;
    give_figures(snapshot, row_at(&snapshot->tree, index), figures);
    return 0;
}

int snapshot_find(const lapse_snapshot *snapshot, const char *name, lapse_figures *figures)
{
    for (size_t index = 0; index < rows_count(&snapshot->flat); index++) {
        const struct row *row = row_at(&snapshot->flat, index);

        if (strcmp(profile_site_at(&snapshot->profile, row->site)->name, name) == 0) {
            give_figures(snapshot, row, figures);
            return 0;
        }
    }
    return -ENOENT;
}

int snapshot_bins(const lapse_snapshot *snapshot, const char *name, uint64_t from_ns, uint64_t to_ns, lapse_bin *bins,
                  size_t count)
{
    KEEP_ERRNO;
    const struct profile *profile = &snapshot->profile;
    const struct life *life = &profile_process_at(profile, 0)->life;
    struct grid grid = {life->start_unix_ns + from_ns, life->start_unix_ns + (to_ns ? to_ns : life->wall_ns), count};

    if (count == 0 || grid.to_unix_ns <= grid.from_unix_ns)
        return -EINVAL;
    memset(bins, 0, count * sizeof *bins);
    for (size_t index = 0; index < PROFILE_COUNT(profile, strips, strip); index++) {
        const struct profile_strip *strip = &PROFILE_ITEMS(profile, strips, strip)[index];

        if (!name || strcmp(profile_site_at(profile, strip->site)->name, name) == 0)
            strip_add(strip, &grid, bins);
    }
    return 0;
}

void snapshot_free(lapse_snapshot *snapshot)
{
    rows_free(&snapshot->tree);
    rows_free(&snapshot->flat);
    profile_free(&snapshot->profile);
    free(snapshot);
}

int snapshot_print(FILE *stream)
{
    KEEP_ERRNO;
    struct profile profile = {0};
    struct report_options options = {0};
    int error = load_self(&profile);

    report_suit(&options, stream);
    error = error ? error : report_write(stream, &profile, &options);
    profile_free(&profile);
    return error;
}

int snapshot_save(const char *path)
{
    KEEP_ERRNO;
    struct buffer image = {0};
    int error = seal_self(&image);

    error = error ? error : output_save(&(struct output){.path = path, .policy = OUTPUT_REPLACE}, &image);
    buffer_free(&image);
    return error;
}
