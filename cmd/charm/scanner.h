/* Reads the words and numbers of a text file, line by line.
 * The first fault is told with its file and line. After it every call does nothing, so callers check in loops only. */
#ifndef LAPSE_CMD_CHARM_SCANNER_H
#define LAPSE_CMD_CHARM_SCANNER_H

#include "charm/files.h"

/* 31 years of microseconds. Its nanoseconds fit in 64 bits. */
#define LARGEST_NUMBER UINT64_C(1000000000000000)

struct text_file {
    struct set_path path;
    struct buffer text;
    bool failed;
};

/* A place in a file. It may be copied, to read two lines side by side. */
struct scanner {
    struct text_file *file;
    const char *next;
    size_t line;
};

/* Returns 0; -ENOENT in silence; or another error after saying why. Free `file->text` either way. */
int scanner_open(struct scanner *scanner, struct text_file *file, struct set_path path);

void scanner_fail(struct scanner *scanner, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool scanner_ok(const struct scanner *scanner)
{
    return !scanner->file->failed;
}

/* All of these first step over blanks. */
bool scanner_sees(struct scanner *scanner, const char *text);
bool scanner_accept(struct scanner *scanner, const char *text);
bool scanner_accept_word(struct scanner *scanner, const char *word);
void scanner_expect(struct scanner *scanner, const char *text);
uint64_t scanner_number(struct scanner *scanner, const char *what, uint64_t most);
double scanner_decimal(struct scanner *scanner, const char *what, double most);

/* The length of the line from `next` to its last word's end. */
size_t scanner_rest_of_line(struct scanner *scanner);

bool scanner_at_line_end(struct scanner *scanner);

/* Whether only blank lines are left. */
bool scanner_at_end(const struct scanner *scanner);

/* Both need a newline, since without one the last number may have been cut. */
void scanner_end_line(struct scanner *scanner);
void scanner_skip_line(struct scanner *scanner);

#endif
