/* One thread's hash table of everything it has a record for, keyed by two addresses. */
#ifndef LAPSE_RECORD_INDEX_H
#define LAPSE_RECORD_INDEX_H

#include "os/memory.h"

/* The first member of whatever is indexed. */
struct link {
    const void *owner, *key;
    struct link *next;
    uint32_t hash;
    uint32_t salt; /* for the hashes of the links that this one owns */
};

struct index {
    struct link **buckets;
    uint32_t mask, count;
};

bool index_init(struct index *index, struct pool *pool);
void index_add(struct index *index, struct pool *pool, struct link *link);

ALWAYS_INLINE void *index_find(const struct index *index, const void *owner, const void *key, uint32_t hash)
{
    struct link *link = index->buckets[hash & index->mask];

    while (likely(link) && unlikely(link->owner != owner || link->key != key))
        link = link->next;
    return link;
}

#endif
