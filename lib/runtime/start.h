/* Starting to record, in the copy that serves the process. */
#ifndef LAPSE_RUNTIME_START_H
#define LAPSE_RUNTIME_START_H

#include <lapse/lapse.h>

/* Starts if the environment asks for it. Returns the span calls, or NULL while not recording. */
const struct lapse_impl_calls *start_if_asked(void);

/* lapse_start(), with whole options. */
int start_by_call(const lapse_start_options *options);

#endif
