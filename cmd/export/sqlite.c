/* Every table, in a SQLite database. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "export/kept.h"
#include "export/module.h"
#include "export/scratch.h"
#include "export/sink.h"
#include "export/tables.h"
#include "modules/sqlite.h"

#define COPY_BYTES ((size_t)256 << 10)

static int fill(const struct sqlite_module *sqlite, struct database *database, const struct export_job *job)
{
    int damage = 0;

    for (const struct export_table *table = export_tables; table < export_tables + EXPORT_TABLES; table++) {
        if (!sqlite->add_table(database, table->name, table->columns))
            break;

        int error = table_list(table, job, &(struct table_reader){database, false, sqlite->add_row});

        if (error == -ENOMEM)
            return error;
        damage = damage ? damage : error;
    }
    return damage;
}

static void copy_out(struct sink *sink, int fd)
{
    for (bool more = true; more && sink_is_sound(sink); sink_spill(sink)) {
        size_t before = sink->out.length;

        sink->error = file_read(fd, &sink->out, COPY_BYTES);
        more = sink->out.length > before;
    }
}

static bool write_sqlite(const struct export_job *job)
{
    const struct sqlite_module *sqlite = module_load(&sqlite_part);
    char scratch_path[PATH_MAX];
    struct sink sink;

    if (!sqlite || !sink_open(&sink, job->path))
        return false;

    /* SQLite seeks, so for a pipe the database is made elsewhere first. */
    bool is_file = sink.stream.temporary[0];
    int scratch = is_file ? -1 : scratch_open(NULL, scratch_path);

    if (!is_file && scratch < 0)
        return false;
    signal(SIGXFSZ, SIG_IGN);

    struct database *database = sqlite->open(is_file ? sink.stream.temporary : scratch_path);

    if (!is_file)
        unlink(scratch_path);

    int error = database ? fill(sqlite, database, job) : -ENOMEM;

    sink.error = database ? sqlite->close(database) : 0;
    sink.out.failed |= error == -ENOMEM;
    if (!is_file) {
        copy_out(&sink, scratch);
        close(scratch);
    }
    if (!sink_close(&sink))
        return false;
    kept_tell_losses(&job->summary, error);
    return !error;
}

const struct export_format sqlite_format = {
    .name = "sqlite",
    .extension = ".sqlite",
    .summary = "a database of every table, with the kept spans",
    .marks_estimates = true,
    .write = write_sqlite,
};
