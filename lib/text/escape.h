/* Text from outside, made safe for where it is going. A byte that is not UTF-8 becomes the four characters \xNN. */
#ifndef LAPSE_TEXT_ESCAPE_H
#define LAPSE_TEXT_ESCAPE_H

#include "os/buffer.h"

/* Also spells out characters that would move the cursor or reorder the line. */
void escape_for_terminal(struct buffer *out, const char *text);

/* Appends a JSON string, with its quotes. */
void escape_for_json(struct buffer *out, const char *text);

/* Appends one word that a POSIX shell would read back as `text`. */
void escape_for_shell(struct buffer *out, const char *text);

#endif
