/* The list of running recorders, from which one is picked. */
#ifndef LAPSE_CMD_TOP_RUNS_H
#define LAPSE_CMD_TOP_RUNS_H

#include "top/grid.h"
#include "top/watch.h"

/* Starts zeroed. */
struct runs {
    struct recorders recorders;
    struct buffer entries; /* one for each run and, if it has several, for each of its processes */
    size_t count;
};

/* Lists them anew. Returns 0 or -errno. */
int runs_refresh(struct runs *runs);

/* Starts `watch` afresh on what a row of the list stands for, and closes the list. Row 0 is the oldest run. */
void runs_pick(struct runs *runs, size_t row, struct watch *watch);

void runs_put(struct sheet *sheet, struct runs *runs, struct scroll *scroll);
void runs_close(struct runs *runs);

#endif
