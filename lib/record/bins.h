/* Closing a thread's bins. The hot path knows nothing of them: a node's first begin in each bin takes the slow path and
 * lists the node, and so does the first end after a bin's edge, which closes it. The thread must be entered. */
#ifndef LAPSE_RECORD_BINS_H
#define LAPSE_RECORD_BINS_H

#include "record/thread.h"

/* Nodes past this many on one thread have their time spread evenly over the bins between their first and last. */
#define BIN_ROWS_LIMIT 2048U

void bins_list_node(struct thread *thread, struct node *node);

/* Call it before a span is logged at `now_ticks`, with all earlier ones folded. */
void bins_close_if_due(struct thread *thread, uint64_t now_ticks);

/* Has the hot path give way at the next edge or review, whichever is first. */
void bins_set_alarm(struct thread *thread);

#endif
