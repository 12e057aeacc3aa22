/* The times at which some thread of the program was held up in CUDA. */
#ifndef LAPSE_ADAPTERS_CUDA_WAITS_H
#define LAPSE_ADAPTERS_CUDA_WAITS_H

#include "stretches.h"

void waits_begin(void);
void waits_end(void);

/* Replaces `taken` with the waits since the last call, up to now. The memory of `taken` is used for the next ones. */
void waits_take(struct stretches *taken);

#endif
