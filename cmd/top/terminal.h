/* The full screen and its keyboard: all that touches ncurses. */
#ifndef LAPSE_CMD_TOP_TERMINAL_H
#define LAPSE_CMD_TOP_TERMINAL_H

#include "top/sheet.h"

/* A key is a Unicode character or one of these. */
enum input {
    INPUT_ESCAPE = 0x1b,
    INPUT_NONE = 0x110000,
    INPUT_OVER, /* a signal asked us to end, or the terminal is gone */
    INPUT_UP,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_ENTER,
    INPUT_BACKSPACE,
    INPUT_BACK_TAB,
    INPUT_HELP,
};

/* False, with the terminal as it was, if TERM names none that can show a full screen. */
bool terminal_open(void);

/* An empty sheet of the screen's size. */
struct sheet terminal_sheet(void);

/* `footer` goes on the last line. */
void terminal_paint(struct sheet *body, struct sheet *footer);

/* Waits for a key. INPUT_NONE if the time is up or the screen needs painting. */
uint32_t terminal_wait(int most_ms);

/* Restores the terminal. If a signal asked us to end, the process then dies of it. */
void terminal_close(void);

#endif
