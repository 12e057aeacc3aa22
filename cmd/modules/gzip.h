/* Compressing a stream with zlib. See export/module.h. */
#ifndef LAPSE_CMD_MODULES_GZIP_H
#define LAPSE_CMD_MODULES_GZIP_H

#include "os/buffer.h"

struct gzip;

struct gzip_module {
    /* NULL without memory. */
    struct gzip *(*open)(void);
    /* Appends to `out` what is ready. The `last` call appends the rest, and frees the stream. */
    void (*add)(struct gzip *gzip, const struct buffer *in, struct buffer *out, bool last);
};

#endif
