/* Ranges that were started, and may end on any thread. Lock-free. */
#ifndef LAPSE_ADAPTERS_NVTX_STARTED_H
#define LAPSE_ADAPTERS_NVTX_STARTED_H

#include <lapse/lapse.h>

/* Returns the range's id, or 0 if there is no room for it. A `tag` of UINT64_MAX is none. */
uint64_t range_start(lapse_site *site, uint64_t tag);

/* Takes any number, and notes one that names no open range. */
void range_end(uint64_t id);

#endif
