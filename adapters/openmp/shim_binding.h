/* Where the shim's wrappers send a call: to which runtime, and to which adapter. */
#ifndef LAPSE_OPENMP_SHIM_BINDING_H
#define LAPSE_OPENMP_SHIM_BINDING_H

#include <stdint.h>

#include "gomp.h"

/* Returns the runtime that the code at `address` would have called without the shim. Never returns NULL. */
const struct gomp_runtime *binding_runtime(uintptr_t address);

/* Loads the adapter if this is the first region, and forgets objects that were unloaded since the last one. */
void binding_refresh(void);

/* Returns NULL before the first region, without the adapter, and if the process is not recording. */
const struct gomp_hooks *binding_hooks(void);

#endif
