#include "export/export.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "charm/files.h"
#include "cli.h"
#include "export/tables.h"
#include "inputs.h"
#include "os/file.h"

/* clang-format off */
static const struct export_format *const formats[] = {
    &perfetto_format,
    &chrome_format,
    &otf2_format,
    &pprof_format,
    &speedscope_format,
    &folded_format,
    &csv_format,
    &sqlite_format,
    &projections_format,
    &token_csv_format,
    &batch_csv_format,
    &wb_json_format,
    &wb_xml_format,
    &kokkos_csv_format,
    &kokkos_table_format,
    &kokkos_energy_format,
};
/* clang-format on */

static const char help[] =
    "Usage: lapse export --format NAME [OPTIONS] FILE...\n\n"
    "Writes a profile for another tool. A process id stands for that running program.\n\n"
    "  -f, --format NAME  one of those below\n"
    "  -o, --output PATH  - for standard output (default: FILE's name, with a new ending)\n"
    "  --table NAME       for csv: spans (the default), sites, thread_spans, rank_sites, kept, ...\n\n"
    "A timeline has the kept spans, each thread's latest spans, the worst misses, marks\n"
    "and gauges. These choose a part of it; a list has commas, and * and ? are wildcards:\n\n"
    "  --from TIME              begin this long after the start of the run, such as 1.5s\n"
    "  --to TIME                end this long after the start of the run\n"
    "  --site LIST              names of spans, marks and gauges\n"
    "  --thread LIST            names or ids of threads\n"
    "  --rank LIST              ranks of an MPI job\n\n"
    "kokkos-csv and kokkos-table have whole milliseconds, unless you give:\n\n"
    "  --time-unit UNIT         ms, us or ns\n\n"
    "Examples:\n"
    "  lapse export --format perfetto radio.lapse\n"
    "  lapse export --format chrome --from 2s --to 2.1s --thread 'worker*' radio.lapse\n"
    "  lapse export --format pprof solver.lapse && pprof -top solver.pprof\n"
    "  lapse export --format csv --table sites -o - solver.lapse\n"
    "  lapse export --format projections -o summary/ solver.lapse\n\n"
    "Formats:\n";

static void print_formats(void)
{
    for (size_t index = 0; index < COUNT_OF(formats); index++)
        printf("  %-14s %s\n", formats[index]->name, formats[index]->summary);
}

static const struct export_format *choose_format(const char *typed)
{
    const char *names[COUNT_OF(formats) + 1] = {0};

    for (size_t index = 0; index < COUNT_OF(formats); index++)
        names[index] = formats[index]->name;
    return formats[cli_choice(&export_command, "format", typed ? typed : "", names)];
}

static const struct export_table *choose_table(const char *typed)
{
    const char *names[EXPORT_TABLES + 1] = {0};

    for (size_t index = 0; index < EXPORT_TABLES; index++)
        names[index] = export_tables[index].name;
    return &export_tables[typed ? cli_choice(&export_command, "table", typed, names) : 0];
}

static void name_output(const char *input, const char *table, const char *extension, char path[PATH_MAX])
{
    const char *name = strcmp(input, "-") == 0 ? "profile" : file_base_name(input), *ending = strrchr(name, '.');
    size_t length = ending && strcmp(ending, ".lapse") == 0 ? (size_t)(ending - name) : strlen(name);

    length = set_name_length(name) > 0 ? set_name_length(name) : length;
    snprintf(path, PATH_MAX, "%.*s%s%s%s", (int)length, name, table ? "." : "", table ? table : "", extension);
}

static void check_output(const char *output, char *const *inputs)
{
    struct stat target, source;

    for (; *inputs; inputs++)
        if (stat(output, &target) == 0 && S_ISREG(target.st_mode) && stat(*inputs, &source) == 0 &&
            file_is_same(&source, &target))
            cli_misuse(&export_command, "'%s' is the profile itself; name another file with -o", output);
}

static int export(char **arguments)
{
    struct export_job job = {0};
    const char *format_name = NULL, *from = NULL, *to = NULL, *table = NULL, *time_unit = NULL;
    char usual_path[PATH_MAX];
    const struct cli_option known[] = {
        {"format", 'f', .value = &format_name},
        {"output", 'o', .value = &job.path},
        {"table", .value = &table},
        {"from", .value = &from},
        {"to", .value = &to},
        {"site", .value = &job.choice.sites, .repeats = true},
        {"thread", .value = &job.choice.threads, .repeats = true},
        {"rank", .value = &job.choice.ranks, .repeats = true},
        {"time-unit", .value = &time_unit},
        {0},
    };

    cli_parse(&export_command, arguments, known, false);

    const struct export_format *format = choose_format(format_name);

    if (!arguments[0])
        cli_misuse(&export_command, "export needs a file, such as the one that `lapse run` wrote");
    if (!format->is_timeline && (from || to || job.choice.sites || job.choice.threads || job.choice.ranks))
        cli_misuse(&export_command, "%s is not a timeline, so no part of it can be chosen", format->name);
    if (table && format != &csv_format)
        cli_misuse(&export_command, "--table is only for csv");
    job.table = choose_table(table);
    if (time_unit && format != &kokkos_csv_format && format != &kokkos_table_format)
        cli_misuse(&export_command, "--time-unit is only for kokkos-csv and kokkos-table");
    job.time_unit = time_unit ? cli_choice(&export_command, "time-unit", time_unit, kokkos_time_units) : 0;
    job.choice.from_ns = from ? cli_duration_ns(&export_command, "--from", from, 0) : 0;
    job.choice.to_ns = to ? cli_duration_ns(&export_command, "--to", to, 0) : 0;
    if (to && job.choice.to_ns <= job.choice.from_ns)
        cli_misuse(&export_command, "--to must be later than --from");
    name_output(isalpha((unsigned char)format->extension[0]) ? "" : arguments[0], table ? job.table->name : NULL,
                format->extension, usual_path);
    job.usual_name = usual_path;
    job.path = job.path ? job.path : usual_path;
    check_output(job.path, arguments);

    struct inputs inputs = {0};
    bool loaded = inputs_load(&inputs, arguments);

    job.profile = &inputs.profile;
    if (loaded && summarise(&job.summary, job.profile) != 0) {
        cli_say("cannot load the profile: %s", strerror(ENOMEM));
        loaded = false;
    }
    bool written = loaded && format->write(&job);

    if (written && job.summary.spans == 0 && job.profile->nodes.length == 0)
        cli_say("the profile has no spans; `lapse report` says why that may be");
    if (written && job.summary.estimated_spans > 0 && !format->marks_estimates)
        cli_say("--budget timed only a sample of some spans, which %s cannot show; `lapse report` marks them",
                format->name);
    if (written && job.path == usual_path)
        cli_say("wrote %s", cli_shell_word(job.path));
    inputs_free(&inputs);
    return written && !inputs.damaged ? 0 : STATUS_FAILED;
}

const struct command export_command = {"export", "write a profile for Perfetto, pprof, spreadsheets and other tools",
                                       help, export, print_formats};
