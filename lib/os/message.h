/* The few lines that the library itself writes to the program's stderr. */
#ifndef LAPSE_OS_MESSAGE_H
#define LAPSE_OS_MESSAGE_H

#include "os/compiler.h"

/* Notes what stderr is now. A daemon may reuse its number for data, and then no message is written. */
void message_remember_stderr(void);

/* Writes "lapse: ", the text with its control characters escaped, and a newline, in one write. */
void message(const char *format, ...) PRINTF_LIKE(1, 2);

/* Makes text safe for a terminal where there is no memory to escape it: all but plain ASCII becomes `?`. */
void message_blunt(char *text);

#endif
