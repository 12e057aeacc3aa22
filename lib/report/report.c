#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/page.h"

#define SPILL_BYTES ((size_t)64 << 10)
#define USUAL_WIDTH 80

void report_suit(struct report_options *options, FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    struct winsize size = {0};
    int fd = fileno(stream);

    if (fd < 0 || !isatty(fd))
        return;
    options->colour = !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
    options->width = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
}

static void write_out(struct page *page)
{
    struct buffer *out = &page->out;

    if (!page->error && (out->failed || page->scratch.failed))
        page->error = -ENOMEM;
    if (!page->error && out->length > 0 && fwrite(out->bytes, 1, out->length, page->stream) != out->length)
        page->error = errno ? -errno : -EIO;
    out->length = 0;
}

void page_spill(struct page *page)
{
    if (page->out.length >= SPILL_BYTES)
        write_out(page);
}

void page_select(struct page *page, struct rows *rows, uint32_t thread, const struct selection *selection)
{
    int error = rows_select(rows, page->profile, thread, selection);

    page->error = page->error ? page->error : error;
}

/* The "C" locale for numbers, with UTF-8 for the widths of characters where the system has it. */
static locale_t neutral_locale(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

    return locale ? locale : newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

int report_write(FILE *stream, const struct profile *profile, const struct report_options *options)
{
    struct page page = {.profile = profile, .options = options, .stream = stream};
    locale_t neutral = neutral_locale();

    if (!neutral)
        return -ENOMEM;

    locale_t before = uselocale(neutral);

    page.error = summarise(&page.summary, profile);
    if (options->json)
        json_report(&page);
    else
        text_report(&page);
    write_out(&page);
    if (fflush(stream) != 0 && !page.error)
        page.error = -errno;
    uselocale(before);
    freelocale(neutral);
    buffer_free(&page.out);
    buffer_free(&page.scratch);
    return page.error;
}

const char *kind_word(lapse_kind kind)
{
    static const char *const words[] = {"generic", "compute", "io",      "copy",          "async_copy",
                                        "gpu",     "driver",  "overlap", "communication", "wait"};

    return words[kind];
}

const char *clock_word(enum clock_source source)
{
    static const char *const words[] = {"system", "tsc", "cntvct"};

    return (size_t)source < COUNT_OF(words) ? words[source] : "unknown";
}

const char *signal_name(uint32_t number)
{
#define NAMED(signal) [signal] = #signal
    static const char *const names[] = {NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
                                        NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
                                        NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
                                        NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGSYS)};
#undef NAMED

    return number < COUNT_OF(names) ? names[number] : NULL;
}
