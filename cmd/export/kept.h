/* Walking the kept spans, for an export that wants only some of what they hold. */
#ifndef LAPSE_CMD_KEPT_H
#define LAPSE_CMD_KEPT_H

#include "export/export.h"
#include "profile/trace.h"

/* trace_walk(), where any of the visitor's functions may be NULL. */
int kept_walk(const struct profile *profile, struct trace_visitor visitor);

/* Says what a list of them lacks. `error` is the walk's. */
void kept_tell_losses(const struct summary *summary, int error);

#endif
