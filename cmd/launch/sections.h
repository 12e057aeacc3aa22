/* Telling what a program is made of, by the text in its file. */
#ifndef LAPSE_CMD_SECTIONS_H
#define LAPSE_CMD_SECTIONS_H

#include <string.h>

#include "os/buffer.h"

/* Appends the ELF section `wanted` of the file that `program` runs, if it can be read and is not over 64 MiB. */
void section_append(struct buffer *text, const char *program, const char *wanted);

static inline bool section_has(const struct buffer *text, const char *part)
{
    return text->length > 0 && memmem(text->bytes, text->length, part, strlen(part));
}

#endif
