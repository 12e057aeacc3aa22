/* Each thread's pushed ranges, and its name. */
#ifndef LAPSE_ADAPTERS_NVTX_THREADS_H
#define LAPSE_ADAPTERS_NVTX_THREADS_H

#include "names.h"

/* Each domain has a stack of its own. */
void range_push(const struct name *domain, lapse_site *site);
void range_pop(const struct name *domain);

/* Another thread takes its name at its next range or mark, or as it ends. */
void thread_give_name(uint32_t id, const char *name);
void thread_take_name(void);

#endif
