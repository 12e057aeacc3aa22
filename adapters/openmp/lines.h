/* Source lines, through libdw. It is loaded at run time, and without it these calls find nothing. */
#ifndef LAPSE_OPENMP_LINES_H
#define LAPSE_OPENMP_LINES_H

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

struct lines lines_open(const struct image *image);
void lines_close(struct lines *lines);

/* Fills in what is known of `offset`, and leaves the rest of `source` alone. */
void lines_find(const struct lines *lines, uintptr_t offset, bool starts_function, struct source *source);

#endif
