#include "top/batch.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "report/report.h"
#include "top/pace.h"

static struct sheet new_sheet(void)
{
    struct report_options suited = {0};

    report_suit(&suited, stdout);
    return (struct sheet){.width = suited.width ? suited.width : NO_LIMIT, .height = NO_LIMIT};
}

/* Frees the sheet. */
static int print(struct sheet *sheet)
{
    for (const char *text = buffer_text(&sheet->text); *text; text++)
        if (!is_ink((unsigned char)*text))
            putchar(*text);
    fflush(stdout);

    int error = sheet_failed(sheet) ? -ENOMEM : 0;

    sheet_free(sheet);
    return error;
}

static int print_frame(const struct watch *watch, const struct choices *choices)
{
    struct sheet sheet = new_sheet();
    int error = view_put(&sheet, watch, choices, NULL);

    sheet_end_line(&sheet);

    int printing_error = print(&sheet);

    return error ? error : printing_error;
}

/* False as soon as the reader has left, so that a pipeline does not wait out the interval. */
static bool wait_for_turn(struct pace *pace)
{
    struct pollfd output = {.fd = STDOUT_FILENO};

    while (!pace_is_due(pace))
        if (poll(&output, 1, pace_wait_ms(pace)) > 0)
            return false;
    return true;
}

int batch_watch(struct watch *watch, const struct choices *choices, uint64_t interval_ns, uint64_t most_frames)
{
    struct pace pace = {.interval_ns = interval_ns};
    int error = 0;

    do {
        uint64_t frames = watch->readings;

        pace_advance(&pace);
        error = watch_refresh(watch);
        if (!error && watch->readings > frames)
            error = print_frame(watch, choices);
    } while (!error && !ferror(stdout) && watch->readings < most_frames && watch_expects_more(watch) &&
             wait_for_turn(&pace));
    return error;
}

int batch_list(struct runs *runs)
{
    struct sheet sheet = new_sheet();

    runs_put(&sheet, runs, NULL);
    return print(&sheet);
}
