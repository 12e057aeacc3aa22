#include "os/message.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "os/file.h"
#include "text/escape.h"

#define LONGEST_MESSAGE_BYTES ((size_t)3 * PATH_MAX)
#define SHORT_MESSAGE_BYTES 512
#define PATIENCE_MS 100
#define LEAD "lapse: "

static struct stat first_stderr;

void message_remember_stderr(void)
{
    fstat(STDERR_FILENO, &first_stderr);
}

void message_blunt(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || (unsigned char)*text > '~')
            *text = '?';
}

/* A pipe that is full, and whose reader has stopped, would hold the program for good. */
static bool can_be_heard(void)
{
    struct pollfd stream = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct stat now;

    return fstat(STDERR_FILENO, &now) == 0 && file_is_same(&now, &first_stderr) && poll(&stream, 1, PATIENCE_MS) != 0;
}

static PRINTF_LIKE(1, 0) bool write_whole(const char *format, va_list arguments)
{
    struct buffer text = {0}, line = {0};

    if (!buffer_reserve(&text, LONGEST_MESSAGE_BYTES))
        return false;
    vsnprintf(text.bytes, LONGEST_MESSAGE_BYTES, format, arguments);
    buffer_add(&line, LEAD);
    escape_for_terminal(&line, text.bytes);
    buffer_add(&line, "\n");

    bool whole = !line.failed;

    if (whole)
        file_write(STDERR_FILENO, line.bytes, line.length);
    buffer_free(&text);
    buffer_free(&line);
    return whole;
}

static PRINTF_LIKE(1, 0) void write_without_memory(const char *format, va_list arguments)
{
    char line[SHORT_MESSAGE_BYTES] = LEAD;

    vsnprintf(line + strlen(LEAD), sizeof line - strlen(LEAD), format, arguments);
    message_blunt(line);

    size_t length = strlen(line);

    line[length] = '\n';
    file_write(STDERR_FILENO, line, length + 1);
}

void message(const char *format, ...)
{
    va_list arguments, again;

    if (!can_be_heard())
        return;
    va_start(arguments, format);
    va_copy(again, arguments);
    if (!write_whole(format, arguments))
        write_without_memory(format, again);
    va_end(again);
    va_end(arguments);
}
