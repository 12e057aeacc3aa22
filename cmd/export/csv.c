/* One table as CSV, by RFC 4180. */
#include "cli.h"
#include "export/csv_field.h"
#include "export/kept.h"
#include "export/sink.h"
#include "export/tables.h"
#include "text/digits.h"

struct csv {
    struct sink sink;
    uint64_t rows;
};

static void put_names(struct buffer *out, const char *columns)
{
    while (*columns) {
        const char *next = strstr(columns, ", ");

        buffer_append(out, columns, strcspn(columns, " "));
        buffer_add(out, next ? "," : "");
        columns = next ? next + 2 : "";
    }
}

static bool put_row(void *context, const struct cell *cells, size_t count)
{
    struct csv *csv = context;
    struct buffer *out = &csv->sink.out;
    size_t start = out->length;

    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        if (cell > cells)
            buffer_append(out, ",", 1);
        if (cell->sort == CELL_TEXT)
            csv_field(out, cell->text, CSV_GUARDED);
        else if (cell->sort == CELL_REAL)
            digits_append_real(out, cell->real);
        else if (cell->sort != CELL_NULL)
            digits_append(out, cell->number);
    }
    buffer_add(out, out->length > start ? "\r\n" : "\"\"\r\n"); /* readers skip an empty line */
    csv->rows++;
    sink_spill(&csv->sink);
    return sink_is_sound(&csv->sink);
}

static bool write_csv(const struct export_job *job)
{
    const struct export_table *table = job->table;
    struct csv csv = {.rows = 0};

    if (!sink_open(&csv.sink, job->path))
        return false;
    put_names(&csv.sink.out, table->joined);
    put_names(&csv.sink.out, table->columns);
    buffer_add(&csv.sink.out, "\r\n");

    int error = table_list(table, job, &(struct table_reader){&csv, true, put_row});

    csv.sink.out.failed |= error == -ENOMEM;
    if (!sink_close(&csv.sink))
        return false;
    if (csv.rows == 0 && job->profile->nodes.length > 0)
        cli_say("the table %s has no rows%s", table->name,
                strcmp(table->name, "kept") == 0 ? "; to keep single spans, record with --trace or --keep" : "");
    if (strcmp(table->name, "kept") == 0 || error)
        kept_tell_losses(&job->summary, error);
    return !error;
}

const struct export_format csv_format = {
    .name = "csv",
    .extension = ".csv",
    .summary = "one table, for a spreadsheet or a script",
    .marks_estimates = true,
    .write = write_csv,
};
