/* Folded stacks: a line of "outer;inner NANOSECONDS" for each. */
#include <string.h>

#include "export/export.h"
#include "export/sink.h"
#include "export/stacks.h"
#include "text/digits.h"
#include "text/escape.h"

#define VISIBLE_SPACE "\xe2\x90\xa3"

/* flamegraph.pl takes a line that ends in two numbers for a difference, so "layer 12" needs another space. */
static const char *space_before_last_number(const char *name)
{
    const char *space = strrchr(name, ' ');

    return space && space[1] >= '0' && space[1] <= '9' && !space[1 + strspn(space + 1, "0123456789.")] ? space : NULL;
}

static void put_name(struct buffer *out, const char *printable)
{
    const char *space = space_before_last_number(printable);

    for (; *printable; printable++) {
        if (*printable == ';' || printable == space)
            buffer_add(out, printable == space ? VISIBLE_SPACE : "\\x3b");
        else
            buffer_append(out, printable, 1);
    }
}

/* Escapes each name once. `starts` gets a size_t for each frame, and one for the end. */
static void list_names(const struct profile *profile, struct buffer *names, struct buffer *starts)
{
    struct buffer scratch = {0}, printable = {0};

    for (uint32_t frame = 0; frame < stack_frame_count(profile); frame++) {
        buffer_append(starts, &names->length, sizeof names->length);
        printable.length = 0;
        escape_for_terminal(&printable, stack_frame_name(profile, frame, &scratch));
        put_name(names, buffer_text(&printable));
    }
    buffer_append(starts, &names->length, sizeof names->length);
    names->failed |= starts->failed || scratch.failed || printable.failed;
    buffer_free(&scratch);
    buffer_free(&printable);
}

static void put_line(struct buffer *out, const struct stacks *stacks, uint32_t index, const char *names,
                     const size_t *starts)
{
    uint32_t frames[STACK_MOST_FRAMES];

    for (size_t depth = stack_frames(stacks, index, frames); depth-- > 0;) {
        buffer_append(out, names + starts[frames[depth]], starts[frames[depth] + 1] - starts[frames[depth]]);
        buffer_add(out, depth > 0 ? ";" : " ");
    }
    digits_append(out, stack_at(stacks, index)->self_ns);
    buffer_add(out, "\n");
}

static bool write_folded(const struct export_job *job)
{
    struct stacks stacks = {.profile = job->profile};
    struct buffer names = {0}, starts = {0};
    struct sink sink;

    if (!sink_open(&sink, job->path))
        return false;
    stacks_add_all(&stacks);
    list_names(job->profile, &names, &starts);
    stacks_link(&stacks);
    sink.out.failed |= stacks.failed || names.failed;
    for (uint32_t index = stacks.first; index != NO_INDEX && sink_is_sound(&sink); index = stack_next(&stacks, index)) {
        if (stack_at(&stacks, index)->self_ns > 0)
            put_line(&sink.out, &stacks, index, names.bytes, BUFFER_ITEMS(&starts, size_t));
        sink_spill(&sink);
    }
    stacks_clear(&stacks);
    buffer_free(&names);
    buffer_free(&starts);
    return sink_close(&sink);
}

const struct export_format folded_format = {
    .name = "folded",
    .extension = ".folded",
    .summary = "stacks with their self time in nanoseconds, for flame graph tools",
    .write = write_folded,
};
