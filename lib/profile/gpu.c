#include "profile/gpu.h"

#include <stdlib.h>
#include <string.h>

enum {
    KERNEL = LAPSE_DEVICE_COMPUTING,
    COPY = LAPSE_DEVICE_COPYING,
    AWAITED = LAPSE_DEVICE_AWAITED
};

typedef uint64_t device_tallies[DEVICE_TALLIES];

enum gpu_work gpu_work_of(const struct profile_site *site)
{
    static const char *const categories[GPU_WORKS] = {LAPSE_DEVICE_KERNEL, LAPSE_DEVICE_COPY, LAPSE_DEVICE_MEMSET};
    enum gpu_work work = GPU_KERNEL;

    while (work < GPU_WORKS && strcmp(site->category, categories[work]) != 0)
        work++;
    return work;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static void take_tally(struct gpu_figures *figures, device_tallies *devices, const struct profile_series *series)
{
    uint64_t sum = series->sum > 0 && series->sum < 0x1p63 ? (uint64_t)series->sum : 0;
    const char *flaw = after(series->name, DEVICE_FLAW_PREFIX), *numbers = after(series->name, DEVICE_TALLY_PREFIX);
    char *rest = NULL;

    if (!numbers)
        return;

    unsigned long first = strtoul(flaw ? flaw : numbers, &rest, 10), second = strtoul(rest, NULL, 10);

    if (flaw && first < DEVICE_FLAWS)
        figures->flaws[first] = sum;
    else if (!flaw && first < LAPSE_MAX_DEVICES && second < (unsigned long)DEVICE_TALLIES)
        devices[first][second] = sum;
    figures->any = true;
}

/* The tallies are of intersections, from which the rest follows. A live process may be read between two of them. */
static struct gpu_device derive_device(uint32_t number, const device_tallies ns, const struct summary *summary)
{
    struct gpu_device device = {
        .number = number,
        .processes = ns[DEVICE_USERS],
        .busy_ns = subtract_or_zero(ns[KERNEL] + ns[COPY], ns[KERNEL | COPY]),
        .kernel_ns = ns[KERNEL],
        .copy_ns = ns[COPY],
        .kernel_and_copy_ns = ns[KERNEL | COPY],
        .cpu_and_kernel_ns = subtract_or_zero(ns[KERNEL], ns[KERNEL | AWAITED]),
        .cpu_and_copy_ns = subtract_or_zero(ns[COPY], ns[COPY | AWAITED]),
        .all_three_ns = subtract_or_zero(ns[KERNEL | COPY], ns[KERNEL | COPY | AWAITED]),
    };
    uint64_t ranks = LESSER(device.processes, summary->ranks);

    device.cpu_and_gpu_ns = subtract_or_zero(device.cpu_and_kernel_ns + device.cpu_and_copy_ns, device.all_three_ns);
    device.busy_percent = percent_of(device.busy_ns, (uint128)summary->life.wall_ns * GREATER(ranks, 1));
    return device;
}

static bool has_device_sites(const struct profile *profile)
{
    for (uint32_t site = 0; site < PROFILE_COUNT(profile, sites, site); site++)
        if (gpu_work_of(profile_site_at(profile, site)) != GPU_WORKS)
            return true;
    return false;
}

static int sort_sites(struct gpu_figures *figures, const struct profile *profile)
{
    struct rows all;
    int error = rows_select(&all, profile, ALL_THREADS, &(struct selection){.flat = true, .sort = SORT_TOTAL});

    for (size_t index = 0; index < rows_count(&all); index++) {
        const struct row *row = row_at(&all, index);
        enum gpu_work work = gpu_work_of(profile_site_at(profile, row->site));

        if (work == GPU_WORKS || row->figures.sums.count == 0)
            continue;
        buffer_append(&figures->sites[work].items, row, sizeof *row);
        error = figures->sites[work].items.failed ? -ENOMEM : error;
        figures->any = true;
    }
    rows_free(&all);
    return error;
}

int gpu_derive(struct gpu_figures *figures, const struct profile *profile, const struct summary *summary)
{
    device_tallies tallies[LAPSE_MAX_DEVICES] = {{0}};

    *figures = (struct gpu_figures){0};
    for (size_t index = 0; index < PROFILE_COUNT(profile, series, series); index++)
        if (PROFILE_ITEMS(profile, series, series)[index].type == SERIES_TALLY)
            take_tally(figures, tallies, &PROFILE_ITEMS(profile, series, series)[index]);
    for (uint32_t number = 0; number < LAPSE_MAX_DEVICES; number++)
        if (tallies[number][DEVICE_USERS] > 0)
            figures->devices[figures->device_count++] = derive_device(number, tallies[number], summary);
    return has_device_sites(profile) ? sort_sites(figures, profile) : 0;
}

void gpu_free(struct gpu_figures *figures)
{
    for (enum gpu_work work = GPU_KERNEL; work < GPU_WORKS; work++)
        rows_free(&figures->sites[work]);
}
