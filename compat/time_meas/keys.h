/* Sets of hashes that only grow, in fixed arrays, with no lock. A key's position indexes the owner's own array. */
#ifndef LAPSE_TIME_MEAS_KEYS_H
#define LAPSE_TIME_MEAS_KEYS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "fields.h"

#define KEY_ABSENT SIZE_MAX
#define KEY_PROBES 64

/* Never 0, which marks a free position. */
static inline uint64_t key_mix(uint64_t key, uint64_t word)
{
    uint64_t mixed = (key ^ word) * 0x9e3779b97f4a7c15U;

    mixed = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15U;
    mixed ^= mixed >> 29;
    return mixed ? mixed : 1;
}

/* Returns the position of `key`, which is added if `may_add` and there is room; else KEY_ABSENT. */
static inline size_t key_position(uint64_t *keys, size_t count, uint64_t key, bool may_add)
{
    for (size_t probe = 0; probe < KEY_PROBES; probe++) {
        size_t position = (size_t)((key + probe) % count);
        uint64_t found = peek(keys[position]);

        if (!found && !may_add)
            break;
        /* Relaxed: the owner's array starts as zeros and does its own ordering. */
        if (!found &&
            __atomic_compare_exchange_n(&keys[position], &found, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return position;
        if (found == key)
            return position;
    }
    return KEY_ABSENT;
}

#endif
