/* The span that each call to CUDA was made in, kept by correlation id until its records come. Lock-free. */
#ifndef LAPSE_ADAPTERS_CUDA_LAUNCHES_H
#define LAPSE_ADAPTERS_CUDA_LAUNCHES_H

#include <stdbool.h>

#include <lapse/lapse.h>

struct launch {
    const lapse_path *parent;
    bool wanted; /* recording was not paused */
};

void launches_put(uint32_t id, struct launch launch);

/* False if that call was not seen, or a million later ones have pushed it out. A graph's records share one id. */
bool launches_find(uint32_t id, struct launch *launch);

#endif
