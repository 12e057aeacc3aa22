/* The injected clock. It stands still until a test moves it, and its counter makes two ticks a nanosecond. */
#ifndef LAPSE_TESTS_FAKE_CLOCK_H
#define LAPSE_TESTS_FAKE_CLOCK_H

#include "os/counter.h"

void advance_ns(uint64_t ns);

/* Moves the counter alone, as a suspend or a migration does. */
void jump_counter_ns(int64_t ns);

/* Makes each reading of the system clock take this long, for code that waits for time to pass. */
void set_reading_cost_ns(uint64_t ns);

/* advance_ns() while the calling thread is off the CPU. */
void sleep_ns(uint64_t ns);

uint64_t fences_so_far(void);

#endif
