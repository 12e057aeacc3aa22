/* Durations and sizes as people type them: 500us, 0.5 ms, 0,5ms, 2e3 ns, 64M. The same in every locale. */
#ifndef LAPSE_TEXT_AMOUNTS_H
#define LAPSE_TEXT_AMOUNTS_H

#include "os/compiler.h"

/* Reads exactly `length` bytes. `bare_ns` is the unit of a number that has none; 0 allows that only for zero. */
bool amount_duration(const char *text, size_t length, uint64_t bare_ns, uint64_t *ns);

/* K, M and G are powers of 1024 however they are spelled. The unit is required. */
bool amount_bytes(const char *text, size_t length, uint64_t *bytes);

/* A percentage, in parts per million. Below 1 it needs its sign, as it might be meant for a fraction. */
bool amount_share(const char *text, size_t length, uint64_t *ppm);

#endif
