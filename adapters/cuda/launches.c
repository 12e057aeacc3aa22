#include "launches.h"

#include <stdatomic.h>

#define SLOTS (UINT32_C(1) << 20)
#define WANTED 1U
#define FILLED 2U

/* CUPTI counts its ids up, so pages are touched only as they are needed. */
static struct slot {
    _Atomic uint64_t key;
    const lapse_path *_Atomic parent;
} slots[SLOTS];

static uint64_t key_of(uint32_t id)
{
    return (uint64_t)id << 2 | FILLED;
}

void launches_put(uint32_t id, struct launch launch)
{
    struct slot *slot = &slots[id % SLOTS];

    /* Both releases pair with the loads in launches_find(): whoever sees the new parent sees the old key gone. */
    atomic_store_explicit(&slot->key, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->parent, launch.parent, memory_order_release);
    atomic_store_explicit(&slot->key, key_of(id) | launch.wanted, memory_order_release);
}

bool launches_find(uint32_t id, struct launch *launch)
{
    struct slot *slot = &slots[id % SLOTS];
    uint64_t key = atomic_load(&slot->key);
    const lapse_path *parent = atomic_load(&slot->parent);

    if ((key | WANTED) != (key_of(id) | WANTED) || atomic_load(&slot->key) != key)
        return false;
    *launch = (struct launch){parent, key & WANTED};
    return true;
}
