/* The slow path of nested spans: first visits, limits, contexts, and programs whose begins and ends do not match.
 * Where a function takes `entered`, that is the calling thread if the hot path has entered it already, else NULL.
 * Either way the function leaves it. */
#ifndef LAPSE_RECORD_STACK_H
#define LAPSE_RECORD_STACK_H

#include "record/thread.h"

lapse_scope stack_begin(struct lapse_site *site, bool scoped, struct thread *entered);

/* Gives a frame to the skipped run that the hot path left open without one. */
void stack_frame_counted(struct thread *thread);

/* Begins a scope that is never sampled. */
lapse_scope stack_begin_timed(struct lapse_site *site);

void stack_next(struct lapse_site *site, struct thread *entered);
void stack_end(lapse_scope token, struct thread *entered);

/* Ends the top frame, which is timed, at a reading already taken. */
void stack_end_at(uint64_t now_ticks, struct thread *entered);

void stack_add_work(uint64_t amount);
void stack_tag(uint64_t tag);
const struct lapse_path *stack_context(void);
lapse_scope stack_enter_context(const struct lapse_path *context);

/* These do not leave the thread. */

/* Ends a scope. Returns its node if it was recorded, and is then the latest finished span. */
const struct node *stack_end_scope(struct thread *thread, lapse_scope token);

/* Ends whatever a thread that is exiting left open. */
void stack_end_all(struct thread *thread);

/* In a new process: reopens the parent's spans as contexts, since the parent is timing them. */
void stack_inherit(struct thread *thread, const struct thread *parent);

#endif
