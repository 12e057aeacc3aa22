/* A process may hold several copies of liblapse: one linked in statically, more in plugins, a shared one for the
 * adapters. Each carries an ELF note, and the first in load order serves them all. */
#ifndef LAPSE_RUNTIME_COPIES_H
#define LAPSE_RUNTIME_COPIES_H

#include "runtime/service.h"

/* The serving copy. From the first call on it cannot be unloaded. */
const struct service *serving_copy(void);

/* The span calls, or NULL while not recording. Safe before this copy's constructor has run. */
const struct lapse_impl_calls *active_calls(void);

/* Called by the serving copy as recording starts. */
void copies_activate(const struct lapse_impl_calls *calls);

#endif
