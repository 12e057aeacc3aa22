/* The interactive mode, and the state that its keys change. */
#ifndef LAPSE_CMD_TOP_SCREEN_H
#define LAPSE_CMD_TOP_SCREEN_H

#include "top/pace.h"
#include "top/runs.h"
#include "top/views.h"

#define FILTER_BYTES 256

/* Set the first five, and zero the rest. */
struct screen {
    struct watch *watch;
    struct runs *runs;
    struct choices *choices;
    struct pace pace;
    bool listing;
    bool helping, typing, quitting;
    bool showing_end, whole_before_end;
    struct scroll view_scrolls[VIEW_COUNT], list_scroll, help_scroll;
    char filter[FILTER_BYTES];
};

/* Runs on the open terminal until the user quits. Returns 0 or -errno. */
int screen_run(struct screen *screen);

/* Acts on a key from terminal_wait(). */
void screen_press(struct screen *screen, uint32_t key);

/* Leaves the list, for the program in this row of it. */
void screen_pick(struct screen *screen, size_t row);

static inline struct scroll *screen_scroll(struct screen *screen)
{
    if (screen->helping)
        return &screen->help_scroll;
    return screen->listing ? &screen->list_scroll : &screen->view_scrolls[screen->choices->view];
}

#endif
