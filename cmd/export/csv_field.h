/* One field of a CSV file, by RFC 4180. The caller adds the commas and the ends of lines. */
#ifndef LAPSE_CMD_CSV_FIELD_H
#define LAPSE_CMD_CSV_FIELD_H

#include "os/buffer.h"

enum csv_guard {
    CSV_UNGUARDED, /* for a format that programs read, and that fixes the text of its fields */
    CSV_GUARDED,   /* an apostrophe goes before text that a spreadsheet would run, or that starts with one itself */
};

/* Appends `text`, in quotes if it needs them. Tabs and line breaks are kept. Other ASCII control bytes, and bytes that
 * are not UTF-8, become the four characters \xNN. */
void csv_field(struct buffer *out, const char *text, enum csv_guard guard);

#endif
