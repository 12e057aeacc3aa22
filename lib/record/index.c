#include "record/index.h"

#define FIRST_BUCKETS 256U
#define BUCKETS_FOR_EACH_LINK 4U

static void insert(struct index *index, struct link *link)
{
    struct link **bucket = &index->buckets[link->hash & index->mask];

    link->next = *bucket;
    *bucket = link;
}

static bool resize(struct index *index, struct pool *pool, uint32_t buckets)
{
    struct index old = *index;
    struct link **fresh = pool_take(pool, buckets * sizeof(struct link *));

    if (!fresh)
        return false;
    index->buckets = fresh;
    index->mask = buckets - 1;
    for (uint32_t bucket = 0; old.buckets && bucket <= old.mask; bucket++) {
        for (struct link *link = old.buckets[bucket], *next; link; link = next) {
            next = link->next;
            insert(index, link);
        }
    }
    return true;
}

bool index_init(struct index *index, struct pool *pool)
{
    return resize(index, pool, FIRST_BUCKETS);
}

void index_add(struct index *index, struct pool *pool, struct link *link)
{
    /* Without memory to grow, the chains just get longer. */
    if (++index->count > index->mask / BUCKETS_FOR_EACH_LINK)
        resize(index, pool, (index->mask + 1) * 2);
    insert(index, link);
}
