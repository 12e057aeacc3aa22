/* What a span with a deadline does besides being timed. The thread must be entered. */
#ifndef LAPSE_RECORD_DEADLINE_H
#define LAPSE_RECORD_DEADLINE_H

#include "record/thread.h"

/* Has the node's starts take the slow path, or no longer, to suit its deadline and its place in the bin. */
void deadline_arrange(struct thread *thread, struct node *node);

/* For a start at or after the node's `watch_ticks`: records the time since the start before, and notes how much CPU
 * the thread has had. Returns a later reading to begin the span at. */
uint64_t deadline_watch_start(struct thread *thread, struct node *node, uint64_t now_ticks);

/* For when the next interval between starts would not be a true one. */
void deadlines_forget_starts(struct thread *thread);

/* Counts a miss by the span that was just logged, and keeps it if it is among the worst. */
void deadline_missed(struct thread *thread, struct node *node, uint64_t end_ticks, uint64_t ticks, uint64_t tag);

#endif
