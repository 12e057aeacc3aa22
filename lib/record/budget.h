/* Choosing which of a thread's nodes are sampled, and how sparsely, so that it keeps within the user's budget. */
#ifndef LAPSE_RECORD_BUDGET_H
#define LAPSE_RECORD_BUDGET_H

#include "record/thread.h"

/* For a thread that is starting. */
void budget_start(struct thread *thread);

/* Called before a node's figures are cleared, so that the next plan still sees how often it ran. */
void budget_rebase(struct node *node);

/* Makes a node that may be running often a candidate at the next review. */
void budget_notice(struct thread *thread, struct node *node);

/* Called at each review. Takes the time since the last as the pattern for the time to come. */
void budget_plan(struct thread *thread, uint64_t now_ticks);

#endif
