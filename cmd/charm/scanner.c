#include "charm/scanner.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

#define MOST_FILE_MIB 256
#define SHOWN_BYTES 24
#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Returns what is wrong, or NULL. */
static const char *read_text(int fd, struct buffer *text)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a regular file";
    if (status.st_size > (off_t)MOST_FILE_MIB << 20)
        return "it is larger than the 256 MiB that lapse reads; run with a lower +bincount";

    int error = file_read(fd, text, (size_t)status.st_size);

    buffer_text(text);
    if (error || text->failed)
        return strerror(error ? -error : ENOMEM);
    return strlen(text->bytes) < text->length ? "it is not text, so not of a Charm++ summary" : NULL;
}

int scanner_open(struct scanner *scanner, struct text_file *file, struct set_path path)
{
    int fd = open(path.text, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), error = errno;

    *file = (struct text_file){.path = path};
    *scanner = (struct scanner){.file = file, .next = "", .line = 1};
    if (fd < 0 && error == ENOENT)
        return -ENOENT;

    const char *fault = fd < 0 ? strerror(error) : read_text(fd, &file->text);

    if (fd >= 0)
        close(fd);
    if (fault) {
        cli_say("cannot read '%s': %s", path.text, fault);
        file->failed = true;
        return -EIO;
    }
    scanner->next = buffer_text(&file->text);
    scanner_accept(scanner, BYTE_ORDER_MARK);
    return 0;
}

void scanner_fail(struct scanner *scanner, const char *format, ...)
{
    char cause[256];
    va_list arguments;

    if (!scanner_ok(scanner))
        return;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    cli_say("%s:%zu: %s", scanner->file->path.text, scanner->line, cause);
    scanner->file->failed = true;
}

static void skip_blanks(struct scanner *scanner)
{
    scanner->next = scanner_ok(scanner) ? scanner->next + strspn(scanner->next, BLANKS) : "";
}

static void fail_to_find(struct scanner *scanner, const char *what)
{
    size_t length = strcspn(scanner->next, BLANKS "\n");

    if (!*scanner->next)
        scanner_fail(scanner, "the file is cut short before %s", what);
    else if (length == 0)
        scanner_fail(scanner, "the line ends before %s", what);
    else
        scanner_fail(scanner, "expected %s, but found '%.*s'", what, (int)LESSER(length, SHOWN_BYTES), scanner->next);
}

bool scanner_sees(struct scanner *scanner, const char *text)
{
    skip_blanks(scanner);
    return strncmp(scanner->next, text, strlen(text)) == 0;
}

bool scanner_accept(struct scanner *scanner, const char *text)
{
    bool seen = scanner_sees(scanner, text);

    scanner->next += seen ? strlen(text) : 0;
    return seen;
}

bool scanner_accept_word(struct scanner *scanner, const char *word)
{
    return scanner_sees(scanner, word) && strcspn(scanner->next, BLANKS "\n") == strlen(word) &&
           scanner_accept(scanner, word);
}

void scanner_expect(struct scanner *scanner, const char *text)
{
    char quoted[64];

    if (scanner_accept(scanner, text))
        return;
    snprintf(quoted, sizeof quoted, "'%s'", text);
    fail_to_find(scanner, quoted);
}

static bool sees_digit(struct scanner *scanner, const char *what)
{
    skip_blanks(scanner);
    if (*scanner->next < '0' || *scanner->next > '9')
        fail_to_find(scanner, what);
    return scanner_ok(scanner);
}

uint64_t scanner_number(struct scanner *scanner, const char *what, uint64_t most)
{
    char *end;

    if (!sees_digit(scanner, what))
        return 0;

    uint64_t number = strtoull(scanner->next, &end, 10);

    if (number > most)
        scanner_fail(scanner, "%s is %.*s, but can be at most %" PRIu64, what,
                     (int)LESSER(end - scanner->next, SHOWN_BYTES), scanner->next, most);
    scanner->next = end;
    return scanner_ok(scanner) ? number : 0;
}

/* The command never calls setlocale(), so the point is a point. */
double scanner_decimal(struct scanner *scanner, const char *what, double most)
{
    char *end;

    if (!sees_digit(scanner, what))
        return 0;

    double number = strtod(scanner->next, &end);

    if (number > most)
        scanner_fail(scanner, "%s is %g, but can be at most %g", what, number, most);
    scanner->next = end;
    return scanner_ok(scanner) ? number : 0;
}

size_t scanner_rest_of_line(struct scanner *scanner)
{
    skip_blanks(scanner);

    size_t length = strcspn(scanner->next, "\n");

    while (length > 0 && strchr(BLANKS, scanner->next[length - 1]))
        length--;
    return length;
}

bool scanner_at_line_end(struct scanner *scanner)
{
    return scanner_sees(scanner, "\n") || !*scanner->next;
}

bool scanner_at_end(const struct scanner *scanner)
{
    return !scanner_ok(scanner) || !scanner->next[strspn(scanner->next, BLANKS "\n")];
}

void scanner_end_line(struct scanner *scanner)
{
    if (scanner_accept(scanner, "\n"))
        scanner->line++;
    else
        fail_to_find(scanner, "the end of the line");
}

void scanner_skip_line(struct scanner *scanner)
{
    scanner->next += strcspn(scanner->next, "\n");
    scanner_end_line(scanner);
}
