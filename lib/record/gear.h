/* When a node's clock reads may go without fences. */
#ifndef LAPSE_RECORD_GEAR_H
#define LAPSE_RECORD_GEAR_H

#include "record/thread.h"

/* Puts a node in the gear that the user forced, else in ordered gear. */
void gear_start(struct thread *thread, struct node *node);

/* Called as an ordered node begins with its countdown run out. It ends one window of runs and starts the next. */
void gear_consider(struct thread *thread, struct node *node);

void gear_shift_down(struct thread *thread, struct node *node);

/* Returns fast nodes to ordered gear, where they must earn the fast one again. Fast readings cannot show that a span
 * has begun to wait for memory, so it takes ordered ones to notice. `elapsed_ticks` is since the last review. */
void gear_review(struct thread *thread, uint64_t elapsed_ticks);

#endif
