/* Names, which are any bytes, as Prometheus labels, which are UTF-8. */
#ifndef LAPSE_SERVE_LABELS_H
#define LAPSE_SERVE_LABELS_H

#include "os/buffer.h"

/* Appends `,key="value"`, or nothing for an empty value, which to Prometheus is the same.
 *
 * A control character other than a newline, or a byte that is not UTF-8, becomes the text \xNN. So does the backslash
 * of what already reads so, which keeps distinct values distinct. */
void label_add(struct buffer *out, const char *key, const char *value);

#endif
