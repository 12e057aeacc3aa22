/* Phases. When the process enters one, each thread moves what its nodes have gained to their records for the last. */
#ifndef LAPSE_RECORD_PHASE_H
#define LAPSE_RECORD_PHASE_H

#include "record/thread.h"

/* lapse_phase(). */
void phase_enter(const char *name);

/* The thread must be entered for these. */

void phase_list_node(struct thread *thread, struct node *node);

/* Follows the process into its present phase. */
void phase_catch_up(struct thread *thread);

void phase_settle_nodes(struct thread *thread);

/* Empties a node's records for all phases. */
void phase_clear_node(struct node *node);

#endif
