/* A profile as tables, for CSV and SQLite alike. The columns are an interface: add to them, and never change one.
 * docs/exports.md lists them. */
#ifndef LAPSE_CMD_TABLES_H
#define LAPSE_CMD_TABLES_H

#include "export/cell.h"
#include "export/export.h"

struct tabulator;

/* Columns are as SQL declares them, with ", " between them and nowhere else. */
struct export_table {
    const char *name;
    const char *joined; /* names that SQL would find by the ids in `columns`; "" or else ends in ", " */
    const char *columns;
    void (*list)(struct tabulator *tabulator);
};

#define EXPORT_TABLES 16

extern const struct export_table export_tables[EXPORT_TABLES];

struct table_reader {
    void *context;
    bool wants_joined; /* those cells then come first */
    /* Returns false to stop. */
    bool (*take_row)(void *context, const struct cell *cells, size_t count);
};

/* Returns 0, -ENOMEM, or -EBADMSG if kept spans were damaged and left out. */
int table_list(const struct export_table *table, const struct export_job *job, const struct table_reader *reader);

#endif
