#include "modules/sqlite.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "os/buffer.h"
#include "text/utf8.h"

/* The file takes its name only when it is whole, so it needs no journal. The application's id is "laps". */
#define PREAMBLE                                                                                \
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA application_id = 0x6c617073; " \
    "PRAGMA user_version = 1; BEGIN"

/* Nor does it need locks, which some parallel file systems lack. */
#define WITHOUT_LOCKS "unix-none"

struct database {
    sqlite3 *connection;
    sqlite3_stmt *insert;
    struct buffer text;
    int error;
};

static bool check(struct database *database, int result)
{
    if (!database->error && (database->text.failed || result == SQLITE_NOMEM))
        database->error = -ENOMEM;
    if (!database->error && result != SQLITE_OK && result != SQLITE_DONE) {
        int cause = result == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(database->connection);

        if (!cause && database->connection)
            sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
        database->error = cause ? -cause : -EIO;
    }
    return !database->error;
}

static bool execute(struct database *database, const char *sql)
{
    return !database->error && check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

static struct database *open_database(const char *path)
{
    struct database *database = calloc(1, sizeof *database);

    if (!database)
        return NULL;
    /* A path that starts with "file:" would be taken for a URI. */
    buffer_printf(&database->text, "%s%s", path[0] == '/' ? "" : "./", path);
    check(database, sqlite3_open_v2(buffer_text(&database->text), &database->connection,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, WITHOUT_LOCKS));
    execute(database, PREAMBLE);
    return database;
}

static bool add_table(struct database *database, const char *name, const char *columns)
{
    struct buffer *sql = &database->text;

    sqlite3_finalize(database->insert);
    database->insert = NULL;
    sql->length = 0;
    buffer_printf(sql, "CREATE TABLE %s (%s)", name, columns);
    if (!execute(database, buffer_text(sql)))
        return false;
    sql->length = 0;
    buffer_printf(sql, "INSERT INTO %s VALUES (?", name);
    while ((columns = strstr(columns + 1, ", ")))
        buffer_add(sql, ", ?");
    buffer_add(sql, ")");
    return check(database, sqlite3_prepare_v2(database->connection, buffer_text(sql), -1, &database->insert, NULL));
}

/* Clients refuse text that is not UTF-8, so such bytes are spelled as in the JSON. */
static int bind_text(struct database *database, int column, const char *text)
{
    const char *unwritten = text;

    database->text.length = 0;
    while (*text) {
        uint32_t code;
        size_t length = (unsigned char)*text < 0x80 ? 1 : utf8_decode(text, &code);

        if (length == 0) {
            buffer_printf(&database->text, "%.*s\\x%02x", (int)(text - unwritten), unwritten, (unsigned char)*text);
            unwritten = text + 1;
        }
        text += GREATER(length, 1);
    }
    buffer_add(&database->text, unwritten);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant */
    return sqlite3_bind_text(database->insert, column, buffer_text(&database->text), -1, SQLITE_TRANSIENT);
}

static int bind_cell(struct database *database, int column, const struct cell *cell)
{
    if (cell->sort == CELL_NULL)
        return sqlite3_bind_null(database->insert, column);
    if (cell->sort == CELL_TEXT)
        return bind_text(database, column, cell->text);
    if (cell->sort == CELL_REAL)
        return sqlite3_bind_double(database->insert, column, cell->real);
    if (cell->sort == CELL_NUMBER && cell->number > INT64_MAX)
        return sqlite3_bind_double(database->insert, column, (double)cell->number);
    return sqlite3_bind_int64(database->insert, column, (sqlite3_int64)cell->number);
}

static bool add_row(void *context, const struct cell *cells, size_t count)
{
    struct database *database = context;

    for (size_t index = 0; index < count && !database->error; index++)
        check(database, bind_cell(database, (int)index + 1, &cells[index]));
    return !database->error && check(database, sqlite3_step(database->insert)) &&
           check(database, sqlite3_reset(database->insert));
}

static int close_database(struct database *database)
{
    sqlite3_finalize(database->insert);
    execute(database, "COMMIT");
    sqlite3_close(database->connection);

    int error = database->error;

    buffer_free(&database->text);
    free(database);
    return error;
}

const struct sqlite_module lapse_module = {open_database, add_table, add_row, close_database};
