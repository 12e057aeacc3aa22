/* Lines of styled text, for a screen or a pipe. Everything put here is escaped, so names may hold anything. */
#ifndef LAPSE_CMD_TOP_SHEET_H
#define LAPSE_CMD_TOP_SHEET_H

#include "os/buffer.h"

/* In a sheet's text, each is a byte that sets the ink of what follows. Escaping leaves no such byte in a name. */
enum ink {
    INK_PLAIN = 1,
    INK_STRONG,
    INK_FAINT,
    INK_WARNING,
    INK_ALERT,
    INK_HEADING,
    INK_SORTED,
    INK_CURSOR, /* lies over the other inks, to the end of the line */
};

#define NO_LIMIT SIZE_MAX

/* Set the size, and zero the rest. Lines may still be wider than `width`, and more than `height`. */
struct sheet {
    size_t width, height;
    size_t column, line; /* where the next text goes */
    struct buffer text, scratch;
};

void sheet_put(struct sheet *sheet, enum ink ink, const char *text);
void sheet_print(struct sheet *sheet, enum ink ink, const char *format, ...) PRINTF_LIKE(3, 4);

/* Puts `text` in at most `room` columns, by leaving out its middle. */
void sheet_put_fitted(struct sheet *sheet, enum ink ink, const char *text, size_t room);

/* Puts spaces up to `column`. */
void sheet_pad(struct sheet *sheet, enum ink ink, size_t column);

void sheet_end_line(struct sheet *sheet);

/* The columns that `text` would take. */
size_t sheet_measure(struct sheet *sheet, const char *text);

/* What is left of the line. */
size_t sheet_room(const struct sheet *sheet);

bool sheet_failed(const struct sheet *sheet);
void sheet_free(struct sheet *sheet);

/* Steps over one character of a sheet's text, and returns the columns that it takes. */
size_t sheet_step(const char **text, uint32_t *code);

static inline bool is_ink(uint32_t code)
{
    return code >= INK_PLAIN && code <= INK_CURSOR;
}

#endif
