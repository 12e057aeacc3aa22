/* Lists of stretches of time. */
#ifndef LAPSE_ADAPTERS_CUDA_STRETCHES_H
#define LAPSE_ADAPTERS_CUDA_STRETCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct stretch {
    uint64_t begin_ns, end_ns;
};

/* In order of time, and with no overlap. Starts zeroed. */
struct stretches {
    struct stretch *items;
    size_t count, capacity;
    uint64_t known_from_ns; /* what came before has been forgotten */
};

/* Adds one that begins no earlier than the last did. Returns false without memory. */
bool stretches_append(struct stretches *list, struct stretch stretch);

/* The index of the first that ends after `ns`, or the count. */
size_t stretches_seek(const struct stretches *list, uint64_t ns);

/* Adds `fresh`, of which none overlaps the list. A long list forgets its older half, and one without memory all. */
void stretches_merge(struct stretches *list, const struct stretches *fresh);

#endif
