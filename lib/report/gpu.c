#include "report/gpu.h"

#include <string.h>

#include "profile/gpu.h"
#include "report/table.h"
#include "report/units.h"

#define FIGURE_COLUMNS 7

struct gpu_table {
    const struct page *page;
    const struct gpu_figures *figures;
    const struct rows *sites;
    struct phrase cells[FIGURE_COLUMNS], name;
};

static void show_cells(struct gpu_table *table, struct table_row *row)
{
    for (size_t column = 0; column < FIGURE_COLUMNS; column++)
        row->cells[column] = table->cells[column].text;
}

static void describe_device(void *context, size_t index, struct table_row *row)
{
    struct gpu_table *table = context;
    const struct gpu_device *device = &table->figures->devices[index];

    table->cells[0] = say_duration(device->busy_ns);
    table->cells[1] = say_percent(device->busy_percent);
    table->cells[2] = say_duration(device->kernel_ns);
    table->cells[3] = say_duration(device->copy_ns);
    table->cells[4] = say_duration(device->kernel_and_copy_ns);
    table->cells[5] = say_duration(device->cpu_and_gpu_ns);
    table->cells[6] = say_duration(device->all_three_ns);
    show_cells(table, row);
    snprintf(table->name.text, sizeof table->name.text, "GPU %u", device->number);
    if (device->processes > 1)
        snprintf(table->name.text, sizeof table->name.text, "GPU %u of %.30s processes", device->number,
                 say_count(device->processes).text);
    row->name = table->name.text;
}

static void describe_site(void *context, size_t index, struct table_row *row)
{
    struct gpu_table *table = context;
    const struct row *site = row_at(table->sites, index);
    const struct figures *figures = &site->figures;

    table->cells[0] = say_duration(figures->sums.total_ns);
    table->cells[1] = say_count(figures->sums.count);
    table->cells[2] = say_duration(figures->mean_ns);
    table->cells[3] = say_duration(figures->sums.max_ns);
    table->cells[4] = say_bytes((double)figures->sums.work);
    table->cells[5] = say_bytes(figures->work_per_second);
    stpcpy(table->cells[5].text + strlen(table->cells[5].text), "/s");
    show_cells(table, row);
    row->name = profile_site_at(table->page->profile, site->site)->name;
}

static void put_devices(struct page *page, const struct gpu_figures *figures)
{
    put_table(page, &(struct table){
                        .columns = {{"busy", 0},
                                    {"of wall", 0},
                                    {"kernels", 1},
                                    {"copies", 1},
                                    {"both", 2},
                                    {"with CPU", 0},
                                    {"all three", 3}},
                        .name_heading = "device",
                        .row_count = figures->device_count,
                        .describe = describe_device,
                        .context = &(struct gpu_table){.page = page, .figures = figures},
                    });
    put_paragraph(page, STYLE_FAINT, " ",
                  "both: kernels and copies at once; with CPU: busy while no thread waited for it");
    end_section(page, 0);
}

static void put_sites(struct page *page, const struct rows *sites, enum gpu_work work)
{
    static const char *const headings[GPU_WORKS] = {"kernel", "copy", "memset"};
    size_t shown = items_to_show(page, rows_count(sites));
    bool has_bytes = work != GPU_KERNEL;

    put_table(page, &(struct table){
                        .columns = {{"total", 0},
                                    {"count", 0},
                                    {"mean", 1},
                                    {"max", 2},
                                    {has_bytes ? "bytes" : NULL, 0},
                                    {has_bytes ? "rate" : NULL, 0}},
                        .name_heading = headings[work],
                        .row_count = shown,
                        .describe = describe_site,
                        .context = &(struct gpu_table){.page = page, .sites = sites},
                    });
    end_section(page, rows_count(sites) - shown);
}

static void put_flaws(struct page *page, const struct gpu_figures *figures)
{
    static const char *const meanings[DEVICE_FLAWS] = {
        [LAPSE_DEVICE_DROPPED] = "dropped for want of buffer space, and missing from every figure",
        [LAPSE_DEVICE_UNTIMED] = "left out for having no times, as when work is unfinished at exit",
        [LAPSE_DEVICE_UNPLACED] = "put at the top of the tree, since the launch was not seen",
        [LAPSE_DEVICE_LATE] = "delivered too late to count in full, so busy time may be too low",
    };
    const struct summary *summary = &page->summary;
    bool any = summary->life.ending != ENDING_EXIT || summary->lost_processes > 0;

    if (any)
        put_paragraph(page, STYLE_ALERT, " ",
                      summary->life.ending == ENDING_RUNNING
                          ? "The latest work is not here yet: its records come some time after it has ended."
                          : "The last work may be missing: a process that does not exit loses the records it holds.");
    for (size_t flaw = 0; flaw < DEVICE_FLAWS; flaw++) {
        uint64_t count = figures->flaws[flaw];
        char line[256];

        if (count == 0)
            continue;
        snprintf(line, sizeof line, "%s %s %s.", say_count(count).text, count == 1 ? "record was" : "records were",
                 meanings[flaw]);
        put_paragraph(page, STYLE_ALERT, " ", line);
        any = true;
    }
    if (any)
        end_section(page, 0);
}

void put_gpu(struct page *page)
{
    struct gpu_figures figures;

    page->out.failed |= gpu_derive(&figures, page->profile, &page->summary) != 0;
    if (figures.any)
        put_heading(page, "GPU");
    if (figures.device_count > 0)
        put_devices(page, &figures);
    for (enum gpu_work work = GPU_KERNEL; work < GPU_WORKS; work++)
        if (rows_count(&figures.sites[work]) > 0)
            put_sites(page, &figures.sites[work], work);
    if (figures.any)
        put_flaws(page, &figures);
    gpu_free(&figures);
}
