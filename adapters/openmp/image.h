/* The file of a loaded object, mapped for its symbols and debug information. No descriptor stays open. */
#ifndef LAPSE_OPENMP_IMAGE_H
#define LAPSE_OPENMP_IMAGE_H

#include "objects.h"

struct image {
    char *bytes; /* NULL if the file cannot be read, or is no longer the one that was loaded */
    size_t length;
};

struct image image_open(const struct object *object);
void image_close(struct image *image);

/* Returns the symbol of the function that holds `offset`, or NULL. It lasts until image_close(). */
const char *image_function_at(const struct image *image, uintptr_t offset);

/* Returns the target of the direct call that returns to `offset`, or 0 if there is no such call. */
uintptr_t image_callee_before(const struct image *image, uintptr_t offset);

#endif
