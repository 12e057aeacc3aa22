#include "export/appended.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli.h"
#include "format/output.h"

#define MOST_BYTES ((size_t)256 << 20)
#define MOST_ATTEMPTS 10000

/* How a file is written. */
struct dialect {
    size_t unit_bytes, low_byte; /* 2 bytes for UTF-16, with the place of the one that holds ASCII */
    size_t start;                /* past the byte order mark */
    char separator, point;
    const char *line_end;
};

struct table_file {
    struct buffer bytes;
    struct dialect dialect;
};

static size_t unit_count(const struct table_file *file)
{
    return (file->bytes.length - file->dialect.start) / file->dialect.unit_bytes;
}

/* NUL past the end. Of a character beyond ASCII, some other one beyond it. */
static char unit_at(const struct table_file *file, size_t index)
{
    const struct dialect *dialect = &file->dialect;

    if (index >= unit_count(file))
        return '\0';

    const char *unit = file->bytes.bytes + dialect->start + index * dialect->unit_bytes;

    if (dialect->unit_bytes == 2 && unit[1 - dialect->low_byte])
        return (char)0x80;
    return unit[dialect->low_byte];
}

static bool is_among(char unit, const char *set)
{
    return unit && strchr(set, unit);
}

static bool starts_with(const struct buffer *bytes, const char *mark)
{
    return bytes->length >= strlen(mark) && memcmp(bytes->bytes, mark, strlen(mark)) == 0;
}

static struct dialect encoding_of(const struct buffer *bytes)
{
    struct dialect dialect = {.unit_bytes = 1, .separator = ',', .point = '.', .line_end = "\n"};

    if (starts_with(bytes, "\xef\xbb\xbf")) {
        dialect.start = 3;
    } else if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff")) {
        dialect.start = dialect.unit_bytes = 2;
        dialect.low_byte = starts_with(bytes, "\xfe\xff");
    }
    return dialect;
}

/* Steps over `word` in any letter case, and the quotes and spaces around it. */
static bool take_word(const struct table_file *file, size_t *at, const char *word, size_t length)
{
    while (is_among(unit_at(file, *at), "\" "))
        ++*at;
    for (size_t index = 0; index < length; index++)
        if (tolower((unsigned char)unit_at(file, (*at)++)) != tolower((unsigned char)word[index]))
            return false;
    while (is_among(unit_at(file, *at), "\" "))
        ++*at;
    return true;
}

/* Columns of the user's own may follow ours. Leaves `at` at the end of the line. */
static bool take_header(struct table_file *file, size_t *at, const char *header)
{
    size_t after_hint = *at;

    /* Excel's line that names the separator. */
    if (take_word(file, &after_hint, "sep=", strlen("sep=")))
        for (*at = after_hint + 1; is_among(unit_at(file, *at), "\"\r\n");)
            ++*at;
    for (size_t length;; header += length + 1) {
        length = strcspn(header, ",\n");
        if (!take_word(file, at, header, length))
            return false;
        if (header[length] == '\n')
            break;
        file->dialect.separator = unit_at(file, (*at)++);
        if (!is_among(file->dialect.separator, ",;\t|"))
            return false;
    }
    if (unit_at(file, *at) && !is_among(unit_at(file, *at), "\r\n") && unit_at(file, *at) != file->dialect.separator)
        return false;
    while (*at < unit_count(file) && !is_among(unit_at(file, *at), "\r\n"))
        ++*at;
    return true;
}

/* By the last number that has a fraction; with none, semicolons go with commas. */
static char point_of(const struct table_file *file, size_t from)
{
    char point = file->dialect.separator == ';' ? ',' : '.';
    bool quoted = false;

    for (size_t at = from + 1; at < unit_count(file); at++) {
        char unit = unit_at(file, at);

        quoted ^= unit == '"';
        if (is_among(unit, ".,") && (quoted || unit != file->dialect.separator) &&
            isdigit((unsigned char)unit_at(file, at - 1)) && isdigit((unsigned char)unit_at(file, at + 1)))
            point = unit;
    }
    return point;
}

static void put_units(struct table_file *file, const char *text, size_t length)
{
    for (size_t index = 0; index < length; index++) {
        char *unit = buffer_grow(&file->bytes, file->dialect.unit_bytes);

        if (unit)
            unit[file->dialect.low_byte] = text[index];
    }
}

static void put_lines(struct table_file *file, const char *lines)
{
    const struct dialect *dialect = &file->dialect;

    for (size_t length; *lines; lines += length + 1) {
        length = strcspn(lines, ",\n");

        size_t quotes = dialect->point == dialect->separator && memchr(lines, '.', length);

        put_units(file, "\"", quotes);
        for (size_t at = 0; at < length; at++)
            put_units(file, lines[at] == '.' ? &dialect->point : &lines[at], 1);
        put_units(file, "\"", quotes);
        if (lines[length] == ',')
            put_units(file, &dialect->separator, 1);
        else
            put_units(file, dialect->line_end, strlen(dialect->line_end));
    }
}

/* Returns false if the file has another header. */
static bool add_rows(struct table_file *file, const char *header, const char *rows)
{
    size_t at = 0;

    file->dialect = encoding_of(&file->bytes);
    while (is_among(unit_at(file, at), " \t\r\n"))
        at++;
    if (at == unit_count(file)) {
        file->bytes.length = file->dialect.start;
        put_lines(file, header);
        put_lines(file, rows);
        return true;
    }
    if (!take_header(file, &at, header))
        return false;
    if (unit_at(file, at) == '\r')
        file->dialect.line_end = unit_at(file, at + 1) == '\n' ? "\r\n" : "\r";
    file->dialect.point = point_of(file, at);

    /* The rows go after the last line that holds anything; empty lines would end the table. */
    size_t end = unit_count(file);

    while (is_among(unit_at(file, end - 1), " \t\r\n,;|\x1a"))
        end--;
    while (end < unit_count(file) && !is_among(unit_at(file, end), "\r\n\x1a"))
        end++;
    file->bytes.length = file->dialect.start + end * file->dialect.unit_bytes;
    put_units(file, file->dialect.line_end, strlen(file->dialect.line_end));
    put_lines(file, rows);
    return true;
}

/* Whoever held the lock before may have put a new file in this one's place. Returns a descriptor or -errno. */
static int open_locked(const char *path)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        struct stat held, named;
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666), error = 0;

        if (fd < 0)
            return -errno;
        if (flock(fd, LOCK_EX) != 0 || fstat(fd, &held) != 0)
            error = -errno;
        else if (stat(path, &named) == 0 && file_is_same(&held, &named))
            return fd;
        close(fd);
        if (error)
            return error;
    }
    return -EBUSY;
}

static int replace(const char *path, const struct buffer *bytes)
{
    struct output_stream stream;
    int error = bytes->failed ? -ENOMEM : output_stream_open(&stream, path);

    return error ? error : output_stream_close(&stream, file_write(stream.fd, bytes->bytes, bytes->length));
}

bool appended_add(const char *path, const char *header, const char *rows)
{
    struct table_file file = {0};
    struct stat status;
    bool to_stdout = strcmp(path, "-") == 0,
         streams = to_stdout || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
    int fd = streams ? -1 : open_locked(path);
    int error = streams ? 0 : fd < 0 ? fd : file_read(fd, &file.bytes, MOST_BYTES);

    error = !error && file.bytes.length >= MOST_BYTES ? -EFBIG : error;

    bool fits = error || add_rows(&file, header, rows);

    if (!fits)
        cli_say("'%s' does not start with the header '%.*s', so nothing was added; name another file with -o", path,
                (int)strlen(header) - 1, header);
    else if (!error)
        error = to_stdout ? file_write(STDOUT_FILENO, file.bytes.bytes, file.bytes.length) : replace(path, &file.bytes);
    if (error)
        cli_say("cannot add to '%s': %s; the profile is unharmed, so export it again with another -o", path,
                strerror(-error));
    if (fd >= 0)
        close(fd);
    buffer_free(&file.bytes);
    return fits && !error;
}
