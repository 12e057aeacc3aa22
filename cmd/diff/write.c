/* Puts one form of a comparison on standard output, or in a file that is replaced once it is whole. */
#include <locale.h>
#include <string.h>

#include "diff/diff.h"
#include "export/sink.h"

static ssize_t write_to_sink(void *context, const char *bytes, size_t length)
{
    struct sink *sink = context;

    buffer_append(&sink->out, bytes, length);
    sink_spill(sink);
    return (ssize_t)length; /* the sink keeps its own error */
}

bool diff_write(const struct diff *diff, diff_form *form, const char *path)
{
    struct report_options options = {0};
    struct sink sink;

    if (!sink_open(&sink, path))
        return false;

    struct page page = {.options = &options,
                        .stream = fopencookie(&sink, "w", (cookie_io_functions_t){.write = write_to_sink})};

    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of characters */
    if (strcmp(path, "-") == 0)
        report_suit(&options, stdout);
    if (page.stream) {
        form(&page, diff);
        fclose(page.stream);
    }
    buffer_append(&sink.out, buffer_text(&page.out), page.out.length);
    sink.out.failed |= !page.stream || page.error || page.out.failed || page.scratch.failed;
    buffer_free(&page.out);
    buffer_free(&page.scratch);
    return sink_close(&sink);
}
