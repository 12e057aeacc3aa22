/* lapse-names reads the functions of an object file for the adapter in adapters/functions. */
#ifndef LAPSE_CMD_NAMES_H
#define LAPSE_CMD_NAMES_H

#include "os/buffer.h"
#include "symbols/lines.h"

struct subject {
    struct image own, debug; /* the second is a separate debug file, if there is one */
    struct lines lines;
    const char *path;
};

struct function {
    uint64_t offset;
    const char *symbol; /* NULL if it was stripped */
    const char *unit;   /* the source file that was compiled, if the symbol is local */
    const char *file;
    uint32_t line;
    bool has_namesake; /* in the same object */
    bool is_fortran;
};

/* Appends the functions that start from `from` up to `to`, in order of offset. */
void gather_functions(const struct subject *subject, uint64_t from, uint64_t to, struct buffer *functions);

/* What a function is called. */
struct title {
    struct buffer shown; /* empty for a helper that the compiler made */
    struct buffer whole; /* with all of its template arguments */
    struct buffer bare;  /* with neither those nor parameters */
};

void title_of(const struct subject *subject, const struct function *function, struct title *title);

/* The user's lists of patterns, which may be empty. */
struct choice {
    const char *included, *excluded;
};

bool choice_takes(struct choice choice, const struct subject *subject, const struct function *function,
                  struct title *title);

#endif
