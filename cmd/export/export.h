/* What `lapse export` gives the file of each foreign format. */
#ifndef LAPSE_CMD_EXPORT_H
#define LAPSE_CMD_EXPORT_H

#include "profile/summary.h"

/* Which part of a timeline to write. Zero and NULL mean all. */
struct export_choice {
    uint64_t from_ns, to_ns; /* since the start of the run */
    const char *sites, *threads, *ranks;
};

struct export_job {
    const struct profile *profile;
    struct summary summary;
    struct export_choice choice;
    const struct export_table *table; /* for CSV */
    const char *path;                 /* "-" for standard output */
    const char *usual_name;           /* what the path is without -o */
    int time_unit;                    /* for kokkos-csv and kokkos-table: its place in kokkos_time_units */
};

struct export_format {
    const char *name;
    const char *extension; /* takes the place of .lapse in the usual name; if it starts with a letter, of all */
    const char *summary;
    bool is_timeline; /* it takes a choice */
    bool marks_estimates;
    /* Returns false after saying why. */
    bool (*write)(const struct export_job *job);
};

extern const struct export_format chrome_format, perfetto_format, projections_format;
extern const struct export_format csv_format, folded_format, otf2_format, pprof_format, speedscope_format,
    sqlite_format;
extern const struct export_format batch_csv_format, token_csv_format;
extern const struct export_format wb_json_format, wb_xml_format;
extern const struct export_format kokkos_csv_format, kokkos_table_format, kokkos_energy_format;
extern const char *const kokkos_time_units[];

#endif
