/* A file that is written as a stream, and takes its name only once it is whole. */
#ifndef LAPSE_CMD_SINK_H
#define LAPSE_CMD_SINK_H

#include "format/output.h"

struct sink {
    const char *path;
    struct output_stream stream;
    struct buffer out; /* append here, and call sink_spill() now and then */
    uint64_t bytes;    /* written so far */
    int error;
};

/* "-" is standard output. Both return false after saying why. */
bool sink_open(struct sink *sink, const char *path);
bool sink_close(struct sink *sink);

void sink_spill(struct sink *sink);

/* False once going on is in vain. */
static inline bool sink_is_sound(const struct sink *sink)
{
    return !sink->error && !sink->out.failed;
}

#endif
