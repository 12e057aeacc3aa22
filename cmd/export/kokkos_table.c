/* The three tables that form A of Kokkos's energy profiler prints, with rows that line up with their heading. */
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

#include "export/kokkos.h"
#include "text/escape.h"
#include "text/utf8.h"

enum {
    NAME,
    TYPE,
    START,
    END,
    DURATION,
    COLUMNS
};

struct printer {
    struct kokkos_export *kokkos;
    struct sink sink;
    enum kokkos_sort sort;
    size_t widths[COLUMNS];
};

static size_t columns_of(const char *text)
{
    size_t columns = 0;

    for (uint32_t code = 0; *text;) {
        size_t length = utf8_decode(text, &code);
        int own = code < 0x80 ? 1 : wcwidth((wchar_t)code);

        columns += own < 0 ? 1 : (size_t)own;
        text += GREATER(length, 1);
    }
    return columns;
}

static bool has_column(const struct printer *printer, size_t column)
{
    return column != TYPE || printer->sort == KOKKOS_KERNEL;
}

/* A long name is not cut. */
static void put_row(struct printer *printer, const char *const cells[COLUMNS])
{
    struct buffer *out = &printer->sink.out;

    for (size_t column = 0; column < COLUMNS; column++) {
        if (!has_column(printer, column))
            continue;
        buffer_add(out, "| ");

        size_t start = out->length;

        escape_for_terminal(out, cells[column]);

        size_t used = out->failed ? 0 : columns_of(buffer_text(out) + start);

        buffer_printf(out, "%*s", (int)subtract_or_zero(printer->widths[column], used), "");
    }
    buffer_add(out, "|\n");
    sink_spill(&printer->sink);
}

static void put_event(void *context, const struct kokkos_event *event)
{
    struct printer *printer = context;
    unsigned long long times[3];
    char digits[3][24];

    if (event->sort != printer->sort)
        return;
    kokkos_times(printer->kokkos, event, times);
    for (size_t index = 0; index < COUNT_OF(times); index++)
        snprintf(digits[index], sizeof digits[index], "%llu", times[index]);
    put_row(printer, (const char *const[]){kokkos_name(printer->kokkos, event, false), event->site->category, digits[0],
                                           digits[1], digits[2]});
}

static void put_table(struct printer *printer, uint32_t process)
{
    static const char *const titles[KOKKOS_SORTS] = {"KERNELS", "REGIONS", "DEEP COPIES"};
    static const char dashes[] = "----------------------------------------";
    char start[16], end[16], duration[16];

    snprintf(start, sizeof start, "Start(%s)", printer->kokkos->unit);
    snprintf(end, sizeof end, "End(%s)", printer->kokkos->unit);
    snprintf(duration, sizeof duration, "Duration (%s)", printer->kokkos->unit);
    buffer_printf(&printer->sink.out, "\n==== %s ====\n", titles[printer->sort]);
    put_row(printer, (const char *const[]){"Name", "Type", start, end, duration});
    for (size_t column = 0; column < COLUMNS; column++)
        if (has_column(printer, column))
            buffer_printf(&printer->sink.out, "|%.*s", (int)printer->widths[column] + 1, dashes);
    buffer_add(&printer->sink.out, "|\n");
    kokkos_walk(printer->kokkos, process, put_event, printer);
}

static void put_process(struct printer *printer, uint32_t process)
{
    if (kokkos_process_count(printer->kokkos) > 1) {
        buffer_add(&printer->sink.out, "\n#### ");
        kokkos_add_prefix(printer->kokkos, process, &printer->sink.out);
        buffer_add(&printer->sink.out, " ####\n");
    }
    for (int sort = 0; sort < KOKKOS_SORTS && !printer->sink.error; sort++) {
        printer->sort = (enum kokkos_sort)sort;
        put_table(printer, process);
    }
}

static bool export_tables(const struct export_job *job)
{
    struct kokkos_export kokkos;
    /* Those of the original's heading. "parallel_reduce" just fits. */
    struct printer printer = {.kokkos = &kokkos, .widths = {37, 15, 18, 18, 14}};
    bool written = kokkos_begin(&kokkos, job) && sink_open(&printer.sink, job->path);

    setlocale(LC_CTYPE, "C.UTF-8"); /* for wcwidth() */
    if (kokkos.unit_ns == 1)
        printer.widths[START] = printer.widths[END] = 20;
    for (size_t index = 0; written && index < kokkos_process_count(&kokkos); index++)
        put_process(&printer, kokkos_process_at(&kokkos, index));
    return kokkos_end(&kokkos, written && sink_close(&printer.sink));
}

const struct export_format kokkos_table_format = {
    .name = "kokkos-table",
    .extension = "-kokkos.txt",
    .summary = "its tables of kernels, regions and deep copies",
    .is_timeline = true,
    .write = export_tables,
};
