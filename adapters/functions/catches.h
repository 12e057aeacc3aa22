/* Code from clang calls no exit hook while an exception unwinds it, so its functions are ended at the catch clause.
 * The shim does not wrap the call that begins one: a process may hold several C++ runtimes, and programs that are not
 * instrumented would pay. The calls of each instrumented object are redirected instead. */
#ifndef LAPSE_FUNCTIONS_CATCHES_H
#define LAPSE_FUNCTIONS_CATCHES_H

#include "symbols/objects.h"

void catches_start(void);

/* These are for one thread at a time. */
void catches_watch(const struct object *object);
void catches_forget_unloaded(void);

#endif
