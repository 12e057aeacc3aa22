/* Numbers for programs to read. */
#ifndef LAPSE_TEXT_DIGITS_H
#define LAPSE_TEXT_DIGITS_H

#include "os/buffer.h"

void digits_append(struct buffer *out, uint128 number);

/* With the fewest digits that read back as the same value, which must be finite. Needs the "C" locale. */
void digits_append_real(struct buffer *out, double value);

#endif
