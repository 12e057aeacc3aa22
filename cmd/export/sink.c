#include "export/sink.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

#define SPILL_BYTES ((size_t)256 << 10)

static char unfinished[PATH_MAX];

/* A long export is often interrupted, and must not leave gigabytes behind under a hidden name. */
static void remove_unfinished(int number)
{
    unlink(unfinished);
    signal(number, SIG_DFL);
    raise(number);
}

bool sink_open(struct sink *sink, const char *path)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};

    *sink = (struct sink){.path = path, .stream.fd = STDOUT_FILENO};
    if (strcmp(path, "-") == 0)
        return true;
    sink->error = output_stream_open(&sink->stream, path);
    if (sink->error) {
        cli_say("cannot write '%s': %s; name another file with -o", path, strerror(-sink->error));
        return false;
    }
    memcpy(unfinished, sink->stream.temporary, sizeof unfinished);
    for (size_t index = 0; index < COUNT_OF(fatal); index++)
        if (signal(fatal[index], remove_unfinished) == SIG_IGN)
            signal(fatal[index], SIG_IGN);
    return true;
}

static void write_out(struct sink *sink)
{
    if (!sink->error)
        sink->error = sink->out.failed ? -ENOMEM : file_write(sink->stream.fd, sink->out.bytes, sink->out.length);
    sink->bytes += sink->out.length;
    sink->out.length = 0;
}

void sink_spill(struct sink *sink)
{
    if (sink->out.length >= SPILL_BYTES || sink->out.failed)
        write_out(sink);
}

bool sink_close(struct sink *sink)
{
    write_out(sink);
    buffer_free(&sink->out);
    if (strcmp(sink->path, "-") != 0)
        sink->error = output_stream_close(&sink->stream, sink->error);
    if (sink->error)
        cli_say("cannot write '%s': %s", sink->path, strerror(-sink->error));
    return !sink->error;
}
