#include "top/terminal.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <term.h>
#include <unistd.h>

#define ESCAPE_DELAY_MS 50
#define CONTROL(letter) ((letter)&0x1f)

enum {
    PAIR_WARNING = 1,
    PAIR_ALERT,
    PAIR_SORTED,
};

static SCREEN *screen;
static attr_t looks[INK_CURSOR + 1];
static int signal_fd = -1, ending_signal;
static sigset_t earlier_mask;

static void choose_looks(void)
{
    const char *no_colour = getenv("NO_COLOR");

    looks[INK_STRONG] = A_BOLD;
    looks[INK_FAINT] = A_DIM;
    looks[INK_WARNING] = A_UNDERLINE;
    looks[INK_ALERT] = A_BOLD | A_UNDERLINE;
    looks[INK_HEADING] = looks[INK_CURSOR] = A_REVERSE;
    looks[INK_SORTED] = A_REVERSE | A_BOLD | A_UNDERLINE;
    if ((no_colour && *no_colour) || !has_colors() || start_color() == ERR)
        return;

    short background = use_default_colors() == OK ? -1 : COLOR_BLACK;

    init_pair(PAIR_WARNING, COLOR_YELLOW, background);
    init_pair(PAIR_ALERT, COLOR_RED, background);
    init_pair(PAIR_SORTED, COLOR_BLACK, COLOR_CYAN);
    looks[INK_WARNING] = A_BOLD | COLOR_PAIR(PAIR_WARNING);
    looks[INK_ALERT] = A_BOLD | COLOR_PAIR(PAIR_ALERT);
    looks[INK_SORTED] = COLOR_PAIR(PAIR_SORTED);
}

/* Signals are read like keys, so that none can come between a test and a wait, or in the middle of painting. */
static void catch_signals(void)
{
    static const int caught[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
    sigset_t set;

    sigemptyset(&set);
    for (size_t index = 0; index < COUNT_OF(caught); index++)
        sigaddset(&set, caught[index]);
    signal_fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    sigprocmask(SIG_BLOCK, signal_fd >= 0 ? &set : NULL, &earlier_mask);
}

/* Asked first, since a newterm() that fails leaks. */
static bool can_move_cursor(void)
{
    int found;

    if (setupterm(NULL, STDOUT_FILENO, &found) != OK)
        return false;

    bool can = tigetstr("cup") != NULL;

    del_curterm(cur_term);
    return can;
}

bool terminal_open(void)
{
    if (!can_move_cursor())
        return false;
    catch_signals();
    screen = newterm(NULL, stdout, stdin);
    if (!screen) {
        terminal_close();
        return false;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    choose_looks();
    return true;
}

struct sheet terminal_sheet(void)
{
    return (struct sheet){.width = (size_t)COLS, .height = (size_t)LINES};
}

/* Returns the start of the next line. */
static const char *paint_line(int line, const char *text)
{
    attr_t over = A_NORMAL, rest = A_NORMAL;
    size_t column = 0;

    move(line, 0);
    while (*text && *text != '\n') {
        uint32_t code;
        size_t width = sheet_step(&text, &code);

        if (is_ink(code)) {
            over |= code == INK_CURSOR ? looks[code] : A_NORMAL;
            rest = code == INK_HEADING ? looks[code] : over;
            attrset((int)((over ? looks[code] & ~A_DIM : looks[code]) | over));
        } else if (column < (size_t)COLS && column + width <= (size_t)COLS) {
            addnwstr(&(wchar_t){(wchar_t)code}, 1);
            column += width;
        } else {
            column = (size_t)COLS;
        }
    }
    attrset((int)rest);
    for (; column < (size_t)COLS; column++)
        addch(' ');
    return text + (*text == '\n');
}

void terminal_paint(struct sheet *body, struct sheet *footer)
{
    const char *text = buffer_text(&body->text);

    erase();
    for (int line = 0; *text && (size_t)line < body->height; line++)
        text = paint_line(line, text);
    if (body->height < (size_t)LINES)
        paint_line(LINES - 1, buffer_text(&footer->text));
    refresh();
}

static uint32_t input_for_special(wint_t special)
{
    static const struct {
        wint_t special;
        enum input input;
    } known[] = {
        {KEY_UP, INPUT_UP},
        {KEY_DOWN, INPUT_DOWN},
        {KEY_LEFT, INPUT_LEFT},
        {KEY_RIGHT, INPUT_RIGHT},
        {KEY_PPAGE, INPUT_PAGE_UP},
        {KEY_NPAGE, INPUT_PAGE_DOWN},
        {KEY_HOME, INPUT_HOME},
        {KEY_END, INPUT_END},
        {KEY_ENTER, INPUT_ENTER},
        {KEY_BTAB, INPUT_BACK_TAB},
        {KEY_BACKSPACE, INPUT_BACKSPACE},
        {KEY_F(1), INPUT_HELP},
    };

    for (size_t index = 0; index < COUNT_OF(known); index++)
        if (known[index].special == special)
            return known[index].input;
    return INPUT_NONE;
}

static uint32_t input_for_character(wint_t character)
{
    if (character == '\n' || character == '\r')
        return INPUT_ENTER;
    if (character == '\b' || character == 0x7f)
        return INPUT_BACKSPACE;
    if (character != CONTROL('l'))
        return character;
    clearok(curscr, TRUE);
    return INPUT_NONE;
}

static bool take_key(uint32_t *input)
{
    wint_t key;
    int kind = get_wch(&key);

    if (kind != ERR)
        *input = kind == KEY_CODE_YES ? input_for_special(key) : input_for_character(key);
    return kind != ERR;
}

static void take_signals(void)
{
    struct signalfd_siginfo taken;
    struct winsize size;

    while (read(signal_fd, &taken, sizeof taken) == sizeof taken) {
        if (taken.ssi_signo != SIGWINCH)
            ending_signal = (int)taken.ssi_signo;
        else if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
            resizeterm(size.ws_row, size.ws_col);
    }
}

uint32_t terminal_wait(int most_ms)
{
    struct pollfd sources[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = signal_fd, .events = POLLIN}};
    uint32_t input = INPUT_NONE;

    /* ncurses may hold keys that it has read already. */
    if (!take_key(&input))
        poll(sources, COUNT_OF(sources), most_ms);
    take_signals();
    if (ending_signal || sources[0].revents & (POLLHUP | POLLERR | POLLNVAL))
        return INPUT_OVER;
    if (sources[0].revents & POLLIN)
        take_key(&input);
    return input;
}

void terminal_close(void)
{
    if (screen) {
        endwin();
        delscreen(screen);
        screen = NULL;
    }
    if (signal_fd >= 0)
        close(signal_fd);
    /* Else the handlers that ncurses installs would turn these into an exit status of 1. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &earlier_mask, NULL);
    if (ending_signal)
        raise(ending_signal);
}
