/* A quick hash of names. It finds candidates; whoever uses it still compares the bytes. */
#ifndef LAPSE_TEXT_HASH_H
#define LAPSE_TEXT_HASH_H

#include <string.h>

#include "os/compiler.h"

ALWAYS_INLINE uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    uint128 product = (uint128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

ALWAYS_INLINE uint64_t hash_bytes(const void *start, size_t length)
{
    const unsigned char *bytes = start;
    uint64_t hash = (length + 1) * UINT64_C(0xd6e8feb86659fd93);
    uint64_t word = 0;

    if (length < sizeof word) {
        for (size_t at = 0; at < length; at++)
            word = word << 8 | bytes[at];
        return hash_mix(hash, word);
    }
    for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = hash_mix(hash, word);
    }
    memcpy(&word, bytes + length - sizeof word, sizeof word);
    return hash_mix(hash, word);
}

static inline uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

#endif
