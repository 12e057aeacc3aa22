#include "top/screen.h"

#include <stdio.h>
#include <string.h>

#include "top/terminal.h"

#define LEAST_LINES_FOR_FOOTER 4

void screen_pick(struct screen *screen, size_t row)
{
    runs_pick(screen->runs, row, screen->watch);
    memset(screen->view_scrolls, 0, sizeof screen->view_scrolls);
    screen->listing = false;
    screen->pace.due_ns = 0;
}

/* The last interval is cut short, and may hold nothing. */
static void show_whole_run_once_ended(struct screen *screen)
{
    bool ended = !watch_is_running(screen->watch);

    if (ended == screen->showing_end)
        return;
    if (ended)
        screen->whole_before_end = screen->choices->whole;
    screen->choices->whole = ended || screen->whole_before_end;
    screen->showing_end = ended;
}

static int take_reading(struct screen *screen)
{
    if (screen->listing) {
        bool awaits_first = screen->watch->readings == 0 && screen->runs->count == 0;
        int error = runs_refresh(screen->runs);

        if (error || !awaits_first || screen->runs->count != 1)
            return error;
        screen_pick(screen, 0);
    }
    int error = watch_refresh(screen->watch);

    show_whole_run_once_ended(screen);
    return error;
}

static void put_hint(struct sheet *footer, const char *key, const char *meaning, bool chosen)
{
    if (sheet_room(footer) < strlen(key) + 1 + strlen(meaning))
        return;
    sheet_print(footer, INK_STRONG, "%s ", key);
    sheet_put(footer, chosen ? INK_SORTED : INK_PLAIN, meaning);
    sheet_put(footer, INK_PLAIN, "  ");
}

static void put_view_hints(struct sheet *footer, const struct choices *choices)
{
    static const char *const view_keys[VIEW_COUNT] = {"1", "2", "3"};

    for (enum view view = 0; view < VIEW_COUNT; view++)
        put_hint(footer, view_keys[view], view_words[view], view == choices->view);
    if (choices->view == VIEW_SPANS) {
        put_hint(footer, "s", "sort", false);
        put_hint(footer, "t", choices->selection.flat ? "tree" : "flat", false);
    }
    put_hint(footer, "w", choices->whole ? "interval" : "whole", false);
    if (!choices->selection.filter)
        put_hint(footer, "/", "filter", false);
}

static void put_footer(struct sheet *footer, struct screen *screen)
{
    const struct scroll *scroll = screen_scroll(screen);

    if (screen->typing) {
        sheet_put(footer, INK_STRONG, "Filter: ");
        sheet_put_fitted(footer, INK_PLAIN, screen->filter, subtract_or_zero(sheet_room(footer), 1));
        sheet_put(footer, INK_SORTED, " ");
        sheet_put(footer, INK_FAINT, "  Enter keeps it, Esc clears it");
        return;
    }
    if (scroll->row_count > scroll->page)
        sheet_print(footer, INK_PLAIN, "%zu-%zu of %zu  ", scroll->first + 1, scroll->first + scroll->page,
                    scroll->row_count);
    if (screen->helping) {
        put_hint(footer, "Esc", "back", false);
        return;
    }
    if (screen->choices->selection.filter && !screen->listing) {
        sheet_put(footer, INK_WARNING, "Filter: ");
        sheet_put_fitted(footer, INK_WARNING, screen->filter, footer->width / 3);
        sheet_put(footer, INK_PLAIN, "  ");
    }
    put_hint(footer, "?", "help", false);
    put_hint(footer, "q", "quit", false);
    if (screen->listing)
        put_hint(footer, "Enter", "watch", false);
    else
        put_view_hints(footer, screen->choices);
}

static int draw(struct screen *screen)
{
    struct sheet body = terminal_sheet(), footer = terminal_sheet();
    int error = 0;

    body.height -= body.height >= LEAST_LINES_FOR_FOOTER;
    if (screen->helping)
        help_put(&body, screen_scroll(screen));
    else if (screen->listing)
        runs_put(&body, screen->runs, screen_scroll(screen));
    else
        error = view_put(&body, screen->watch, screen->choices, screen_scroll(screen));
    put_footer(&footer, screen);
    terminal_paint(&body, &footer);
    error = sheet_failed(&body) || sheet_failed(&footer) ? -ENOMEM : error;
    sheet_free(&body);
    sheet_free(&footer);
    return error;
}

int screen_run(struct screen *screen)
{
    const char **filter = &screen->choices->selection.filter;
    int error = 0;

    if (*filter) {
        snprintf(screen->filter, sizeof screen->filter, "%s", *filter);
        *filter = screen->filter;
    }
    while (!error && !screen->quitting) {
        if (pace_is_due(&screen->pace)) {
            error = take_reading(screen);
            pace_advance(&screen->pace);
        }
        error = error ? error : draw(screen);
        if (!error)
            screen_press(screen, terminal_wait(pace_wait_ms(&screen->pace)));
    }
    return error;
}
