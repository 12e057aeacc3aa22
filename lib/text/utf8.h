/* UTF-8, whatever the locale. Names are any bytes, so invalid sequences are expected. */
#ifndef LAPSE_TEXT_UTF8_H
#define LAPSE_TEXT_UTF8_H

#include "os/compiler.h"

/* Decodes the character at the start of a NUL-ended string. Returns its length in bytes, or 0 if it is invalid. */
size_t utf8_decode(const char *text, uint32_t *code);

/* The longest start of `text` within `most_bytes` that splits no character. */
size_t utf8_prefix_length(const char *text, size_t most_bytes);

/* Copies `text` with its NUL. What does not fit is replaced by "...". */
void utf8_copy(char *to, size_t capacity, const char *text);

#endif
