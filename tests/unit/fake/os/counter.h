/* Takes the place of lib/os/counter.h in the unit tests. */
#ifndef LAPSE_TESTS_COUNTER_H
#define LAPSE_TESTS_COUNTER_H

#include "os/clock.h"

uint64_t counter_read(void);
void counter_fence(void);

#endif
