/* The member "gpu" of the JSON report. docs/cuda.md lists its fields. */
#include "profile/gpu.h"
#include "report/gpu.h"
#include "report/json_writer.h"

static void put_device(struct page *page, const struct gpu_device *device)
{
    json_item(page);
    json_integer(page, "device", device->number);
    json_integer(page, "processes", device->processes);
    json_integer(page, "busy_ns", device->busy_ns);
    json_real(page, "busy_percent", device->busy_percent);
    json_integer(page, "kernel_ns", device->kernel_ns);
    json_integer(page, "copy_ns", device->copy_ns);
    json_integer(page, "kernel_and_copy_ns", device->kernel_and_copy_ns);
    json_integer(page, "cpu_and_gpu_ns", device->cpu_and_gpu_ns);
    json_integer(page, "cpu_and_kernel_ns", device->cpu_and_kernel_ns);
    json_integer(page, "cpu_and_copy_ns", device->cpu_and_copy_ns);
    json_integer(page, "all_three_ns", device->all_three_ns);
    buffer_add(&page->out, "}");
}

static void put_work(struct page *page, const struct row *row, bool has_bytes)
{
    const struct sums *sums = &row->figures.sums;

    json_item(page);
    json_string(page, "name", profile_site_at(page->profile, row->site)->name);
    json_integer(page, "count", sums->count);
    json_integer(page, "total_ns", sums->total_ns);
    json_integer(page, "mean_ns", row->figures.mean_ns);
    json_integer(page, "max_ns", sums->max_ns);
    if (has_bytes) {
        json_integer(page, "bytes", sums->work);
        json_real(page, "bytes_per_second", row->figures.work_per_second);
    }
    buffer_add(&page->out, "}");
}

static void put_figures(struct page *page, const struct gpu_figures *figures)
{
    static const char *const flaw_keys[DEVICE_FLAWS] = {"dropped", "untimed", "unplaced", "late"};
    static const char *const work_keys[GPU_WORKS] = {"kernels", "copies", "memsets"};

    for (size_t flaw = 0; flaw < DEVICE_FLAWS; flaw++)
        json_integer(page, flaw_keys[flaw], figures->flaws[flaw]);
    json_list(page, "devices");
    for (size_t index = 0; index < figures->device_count; index++)
        put_device(page, &figures->devices[index]);
    buffer_add(&page->out, "]");
    for (enum gpu_work work = GPU_KERNEL; work < GPU_WORKS; work++) {
        json_list(page, work_keys[work]);
        for (size_t index = 0; index < rows_count(&figures->sites[work]); index++)
            put_work(page, row_at(&figures->sites[work], index), work != GPU_KERNEL);
        buffer_add(&page->out, "]");
    }
}

void json_gpu(struct page *page)
{
    struct gpu_figures figures;

    page->out.failed |= gpu_derive(&figures, page->profile, &page->summary) != 0;
    json_break_line(page);
    json_word(page, "gpu", figures.any ? "{" : "null");
    if (figures.any) {
        put_figures(page, &figures);
        buffer_add(&page->out, "}");
    }
    gpu_free(&figures);
}
