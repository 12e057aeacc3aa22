/* When a node's clock reads may go without fences. */
#ifndef LAPSE_RECORD_GEAR_H
#define LAPSE_RECORD_GEAR_H

#include "record/thread.h"

/* Puts a new node in the gear that the user forced, else in ordered gear. */
void gear_start(struct node *node);

/* Called at the end of each window of runs. */
void gear_consider(struct thread *thread, struct node *node, uint64_t now_ticks);

/* Returns the thread's fast nodes to ordered gear, where they must earn the fast one again. Fast readings cannot show
 * that a span has begun to wait for memory, so it takes ordered ones to notice. */
void gear_shift_all_down(struct thread *thread);

#endif
