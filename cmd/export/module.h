/* The parts of an export that need a library. Each is a shared object beside the adapters, loaded only by the export
 * that needs it, so that no `lapse run` has to load the library. cmd/modules has them. */
#ifndef LAPSE_CMD_MODULE_H
#define LAPSE_CMD_MODULE_H

struct optional_part {
    const char *title, *file, *package;
};

extern const struct optional_part gzip_part, sqlite_part, otf2_part;

/* Returns the part's table of functions, or NULL after saying why. */
const void *module_load(const struct optional_part *part);

#endif
