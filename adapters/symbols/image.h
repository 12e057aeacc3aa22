/* The file of a loaded object, mapped for its symbols and debug information. No descriptor stays open. */
#ifndef LAPSE_SYMBOLS_IMAGE_H
#define LAPSE_SYMBOLS_IMAGE_H

#include "objects.h"

struct image {
    char *bytes; /* NULL if the file cannot be read, or is no longer the one that was loaded */
    size_t length;
};

/* Returns a descriptor for the file that `object` was loaded from, or -errno: -ESTALE if that has been replaced.
 * It allocates nothing. */
int image_open_file(const struct object *object);

struct image image_map(int fd);
struct image image_open(const struct object *object);
void image_close(struct image *image);

/* Opens the separate file with the symbols and debug information of `image`, whose own path is `path`. */
struct image image_open_debug(const struct image *image, const char *path);

/* Returns NULL unless the file holds all of this. */
const void *image_part(const struct image *image, uint64_t offset, uint64_t bytes);

/* Returns the header of the section of this name, or NULL unless the file holds it. */
const ElfW(Shdr) * image_section(const struct image *image, const char *name);

/* Gives the next symbol, of those for the linker and then those for the loader; or NULL at the end.
 * The walk starts zeroed, and the name lasts until image_close(). */
struct symbol_walk {
    size_t tables_begun;
    const ElfW(Sym) * next, *end;
    const char *names;
    size_t names_bytes;
};
const ElfW(Sym) * image_next_symbol(const struct image *image, struct symbol_walk *walk, const char **name);

/* Returns the symbol of the function that holds `offset`, or NULL. It lasts until image_close(). */
const char *image_function_at(const struct image *image, uintptr_t offset);

/* Returns the target of the direct call that returns to `offset`, or 0 if there is no such call. */
uintptr_t image_callee_before(const struct image *image, uintptr_t offset);

#endif
