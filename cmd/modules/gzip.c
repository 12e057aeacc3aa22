#include "modules/gzip.h"

#include <stdlib.h>
#include <zlib.h>

#define WITH_GZIP_HEADER 16
#define USUAL_MEMORY_LEVEL 8

struct gzip {
    z_stream stream;
};

static struct gzip *open_gzip(void)
{
    struct gzip *gzip = calloc(1, sizeof *gzip);

    if (gzip && deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, USUAL_MEMORY_LEVEL,
                             Z_DEFAULT_STRATEGY) == Z_OK)
        return gzip;
    free(gzip);
    return NULL;
}

static void add(struct gzip *gzip, const struct buffer *in, struct buffer *out, bool last)
{
    z_stream *stream = &gzip->stream;
    Bytef ready[16 << 10];

    stream->next_in = (Bytef *)in->bytes;
    stream->avail_in = (uInt)in->length;
    do {
        stream->next_out = ready;
        stream->avail_out = sizeof ready;
        deflate(stream, last ? Z_FINISH : Z_NO_FLUSH); /* it fails only if it is misused */
        buffer_append(out, ready, sizeof ready - stream->avail_out);
    } while (stream->avail_out == 0);
    if (last) {
        deflateEnd(stream);
        free(gzip);
    }
}

const struct gzip_module lapse_module = {open_gzip, add};
