/* What each key does. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "text/utf8.h"
#include "top/screen.h"
#include "top/terminal.h"

#define SORT_KEYS (SORT_NAME - SORT_TOTAL + 1)
#define CLEAR_LINE ('u' & 0x1f)

static void edit_filter(struct screen *screen, uint32_t key)
{
    size_t length = strlen(screen->filter);

    if (key == INPUT_ESCAPE || key == CLEAR_LINE) {
        length = 0;
    } else if (key == INPUT_BACKSPACE) {
        length = utf8_prefix_length(screen->filter, subtract_or_zero(length, 1));
    } else if (key >= ' ' && key < INPUT_NONE && length + MB_LEN_MAX < sizeof screen->filter) {
        int added = wctomb(screen->filter + length, (wchar_t)key);

        length += (size_t)GREATER(added, 0);
    }
    screen->filter[length] = '\0';
    screen->choices->selection.filter = length ? screen->filter : NULL;
    screen->typing &= key != INPUT_ESCAPE && key != INPUT_ENTER;
}

static ptrdiff_t rows_to_move(const struct scroll *scroll, uint32_t key)
{
    switch (key) {
    case INPUT_UP:
    case 'k':
        return -1;
    case INPUT_DOWN:
    case 'j':
        return 1;
    case INPUT_PAGE_UP:
        return -(ptrdiff_t)scroll->page;
    case INPUT_PAGE_DOWN:
        return (ptrdiff_t)scroll->page;
    case INPUT_HOME:
    case 'g':
        return -INT32_MAX;
    case INPUT_END:
    case 'G':
        return INT32_MAX;
    default:
        return 0;
    }
}

static void step_sort(struct choices *choices, unsigned steps)
{
    choices->selection.sort = SORT_TOTAL + (chosen_sort(choices) - SORT_TOTAL + steps) % SORT_KEYS;
}

static void fold(struct choices *choices, const struct scroll *scroll, uint32_t key)
{
    if (key == '-' || key == '+' || key == '=') {
        map_free(&choices->folds);
        choices->all_folded = key == '-';
    } else if (key == INPUT_LEFT || key == INPUT_RIGHT) {
        map_set(&choices->folds, scroll->key, key == INPUT_LEFT);
    } else if (key == INPUT_ENTER) {
        map_set(&choices->folds, scroll->key, !is_folded(choices, scroll->key));
    }
}

static void press_in_view(struct screen *screen, uint32_t key)
{
    struct choices *choices = screen->choices;

    if (key >= '1' && key < '1' + VIEW_COUNT) {
        choices->view = key - '1';
    } else if (key == '\t' || key == INPUT_BACK_TAB) {
        choices->view = (choices->view + (key == '\t' ? 1 : VIEW_COUNT - 1)) % VIEW_COUNT;
    } else if (key == 's' || key == '>') {
        step_sort(choices, 1);
    } else if (key == 'S' || key == '<') {
        step_sort(choices, SORT_KEYS - 1);
    } else if (key == 't') {
        choices->selection.flat ^= choices->view == VIEW_SPANS;
        choices->view = VIEW_SPANS;
    } else if (key == 'w') {
        choices->whole = !choices->whole;
    } else if (key == '/') {
        screen->typing = true;
    } else if (key == INPUT_ESCAPE) {
        edit_filter(screen, key);
    } else if (key == 'l') {
        screen->listing = true;
        screen->pace.due_ns = 0;
    } else if (choices->view == VIEW_SPANS && !choices->selection.flat) {
        fold(choices, screen_scroll(screen), key);
    }
}

static void press_in_list(struct screen *screen, uint32_t key)
{
    if (key == INPUT_ENTER && screen->runs->count > 0) {
        screen_pick(screen, screen->list_scroll.cursor);
    } else if ((key == INPUT_ESCAPE || key == 'l') && screen->watch->readings > 0) {
        runs_close(screen->runs);
        screen->listing = false;
        screen->pace.due_ns = 0;
    }
}

void screen_press(struct screen *screen, uint32_t key)
{
    struct scroll *scroll = screen_scroll(screen);

    if (key == INPUT_NONE || key == INPUT_OVER)
        screen->quitting = key == INPUT_OVER;
    else if (screen->typing)
        edit_filter(screen, key);
    else if (rows_to_move(scroll, key) != 0)
        scroll->move = rows_to_move(scroll, key);
    else if (screen->helping || key == '?' || key == 'h' || key == INPUT_HELP)
        screen->helping = !screen->helping;
    else if (key == 'q')
        screen->quitting = true;
    else if (key == ' ')
        screen->pace.due_ns = 0;
    else if (screen->listing)
        press_in_list(screen, key);
    else
        press_in_view(screen, key);
}
