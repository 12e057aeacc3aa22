/* Source lines, through libdw. It is loaded at run time, and without it these calls find nothing. */
#ifndef LAPSE_SYMBOLS_LINES_H
#define LAPSE_SYMBOLS_LINES_H

#include "image.h"

/* Its strings last until lines_close(). */
struct source {
    const char *function, *file;
    uint32_t line;
};

struct lines {
    struct Elf *elf;
    struct Dwarf *dwarf;
};

/* Call it once, before the others. */
void lines_start(void);

/* Returns why no line can be found, or NULL. */
const char *lines_obstacle(void);

struct lines lines_open(const struct image *image);
void lines_close(struct lines *lines);

/* Fills in what is known of `offset`, and leaves the rest of `source` alone. */
void lines_find(const struct lines *lines, uintptr_t offset, bool starts_function, struct source *source);

/* Gives `visit` each row from `from` up to `to`. Of the rows for one offset, a function's own comes first. */
void lines_visit(const struct lines *lines, uintptr_t from, uintptr_t to,
                 void (*visit)(void *context, uintptr_t offset, const char *file, uint32_t line), void *context);

/* Returns how many inlined calls the code at `offset` is inside of, or -1 if that is not known. */
int lines_inlined_depth(const struct lines *lines, uintptr_t offset);

#endif
