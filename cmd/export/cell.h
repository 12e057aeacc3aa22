/* One value in a row of a table. */
#ifndef LAPSE_CMD_CELL_H
#define LAPSE_CMD_CELL_H

#include "os/compiler.h"

struct cell {
    enum {
        CELL_NULL,
        CELL_NUMBER,
        CELL_TAG, /* a number whose 64 bits matter more than its size */
        CELL_REAL,
        CELL_TEXT, /* the program's own bytes */
    } sort;
    union {
        uint128 number;
        double real;
        const char *text;
    };
};

#endif
