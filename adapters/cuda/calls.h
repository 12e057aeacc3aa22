/* The program's calls to CUDA: where work is launched from, and when a thread is held up. */
#ifndef LAPSE_ADAPTERS_CUDA_CALLS_H
#define LAPSE_ADAPTERS_CUDA_CALLS_H

#include "library.h"

/* The function to subscribe. */
void calls_observe(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

/* Enables the callbacks of the calls that matter. Fails only if none could be. */
CUptiResult calls_watch(CUpti_SubscriberHandle subscriber);

/* From now on calls are ignored. Safe in a forked child. */
void calls_ignore(void);

/* From now on a launch is only noted as left out. Returns whether any kernel has been launched. */
bool calls_finish(void);

#endif
