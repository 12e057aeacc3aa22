/* A CSV file that runs add rows to, and that people may save from a spreadsheet in between. */
#ifndef LAPSE_CMD_APPENDED_H
#define LAPSE_CMD_APPENDED_H

#include <stdbool.h>

/* `header` and `rows` have commas, decimal points, no quotes, and \n after each line. The header goes only into an
 * empty file, and the rows take on the file's own manner. "-" is standard output. Returns false after saying why. */
bool appended_add(const char *path, const char *header, const char *rows);

#endif
