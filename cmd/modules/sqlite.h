/* Filling a new SQLite database. See export/module.h. */
#ifndef LAPSE_CMD_MODULES_SQLITE_H
#define LAPSE_CMD_MODULES_SQLITE_H

#include "export/cell.h"

struct database;

/* The first failure makes the later calls return false, and close() tells it. */
struct sqlite_module {
    /* The file must be empty, and may be removed once this returns. NULL without memory. */
    struct database *(*open)(const char *path);
    bool (*add_table)(struct database *database, const char *name, const char *columns);
    /* To the latest table. */
    bool (*add_row)(void *database, const struct cell *cells, size_t count);
    /* Returns 0 or -errno. */
    int (*close)(struct database *database);
};

#endif
