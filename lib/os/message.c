#include "os/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "os/file.h"
#include "text/escape.h"

#define LONGEST_MESSAGE_BYTES ((size_t)3 * PATH_MAX)

static struct stat first_stderr;

void message_remember_stderr(void)
{
    fstat(STDERR_FILENO, &first_stderr);
}

void message(const char *format, ...)
{
    struct buffer text = {0}, line = {0};
    struct stat now;
    va_list arguments;

    if (fstat(STDERR_FILENO, &now) != 0 || !file_is_same(&now, &first_stderr) ||
        !buffer_reserve(&text, LONGEST_MESSAGE_BYTES))
        return;
    va_start(arguments, format);
    vsnprintf(text.bytes, LONGEST_MESSAGE_BYTES, format, arguments);
    va_end(arguments);
    buffer_add(&line, "lapse: ");
    escape_for_terminal(&line, text.bytes);
    buffer_add(&line, "\n");
    file_write(STDERR_FILENO, line.bytes, line.length);
    buffer_free(&text);
    buffer_free(&line);
}
