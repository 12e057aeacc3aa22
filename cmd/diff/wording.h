/* The words of a comparison, which all its forms share. They hold the user's text as it is: escape them for output. */
#ifndef LAPSE_CMD_DIFF_WORDING_H
#define LAPSE_CMD_DIFF_WORDING_H

#include "diff/diff.h"
#include "report/units.h"

/* In the order of their enums. NULL ends each. */
extern const char *const metric_words[], *const side_titles[];

enum diff_column {
    COLUMN_VERDICT,
    COLUMN_CHANGE,
    COLUMN_INTERVAL,
    COLUMN_BASE,
    COLUMN_NEW,
    COLUMN_MEASURED,
    DIFF_COLUMNS,
};

extern const char *const column_headings[DIFF_COLUMNS];

struct cells {
    struct phrase figures[DIFF_COLUMNS];
    char remark[256]; /* to follow the name; "" or starting with a space */
};

struct cells cells_of(const struct comparison *comparison, const struct change *change);

/* Each appends. The gate's is nothing without a gate; the notes are sentences, each with its NUL. */
void say_side(struct buffer *out, const struct diff *diff, enum side side);
void say_method(struct buffer *out, const struct diff *diff);
void say_result(struct buffer *out, const struct diff *diff);
void say_gate(struct buffer *out, const struct diff *diff);
void say_notes(struct buffer *out, const struct diff *diff);

/* For the forms that show only the first rows: how many, and a line about the rest if there are any. */
size_t rows_to_show(const struct diff *diff);
void say_rows_left_out(struct buffer *out, const struct diff *diff);

#endif
