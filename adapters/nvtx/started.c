#include "started.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

#define SLOTS 65536U
#define FREE 0
#define BUSY 1 /* no id is this small */

/* An id is the slot's index and how often it has been used, so that a second end cannot close a later range. */
static struct slot {
    alignas(64) _Atomic uint64_t id;
    uint64_t uses;
    lapse_async span;
} slots[SLOTS];

/* Relaxed, both: hints that spare a search. */
static atomic_bool full;
static atomic_uint threads_seen;

/* The slot that this thread last took, plus one. */
static _Thread_local uint32_t place __attribute__((tls_model("initial-exec")));

/* Pairs with the stores of an id and of FREE below. */
static bool claim(struct slot *slot, uint64_t id)
{
    return atomic_load_explicit(&slot->id, memory_order_relaxed) == id &&
           atomic_compare_exchange_strong_explicit(&slot->id, &id, BUSY, memory_order_acquire, memory_order_relaxed);
}

static struct slot *claim_free_slot(void)
{
    uint32_t first = place ? place - 1 : 16 * atomic_fetch_add_explicit(&threads_seen, 1, memory_order_relaxed);

    if (atomic_load_explicit(&full, memory_order_relaxed))
        return NULL;
    for (uint32_t step = 0; step < SLOTS; step++) {
        uint32_t index = (first + step) % SLOTS;

        if (claim(&slots[index], FREE)) {
            place = index + 1;
            return &slots[index];
        }
    }
    atomic_store_explicit(&full, true, memory_order_relaxed);
    return NULL;
}

uint64_t range_start(lapse_site *site, uint64_t tag)
{
    struct slot *slot = claim_free_slot();

    if (!slot) {
        lapse_note("65,536 started NVTX ranges were open at once, and further ones were left out. Look for an "
                   "nvtxRangeStart with no nvtxRangeEnd.");
        return 0;
    }
    uint64_t id = ++slot->uses * SLOTS + (uint64_t)(slot - slots);

    slot->span = lapse_async_begin(site);
    if (tag != UINT64_MAX)
        lapse_async_tag(&slot->span, tag);
    atomic_store_explicit(&slot->id, id, memory_order_release);
    return id;
}

void range_end(uint64_t id)
{
    struct slot *slot = &slots[id % SLOTS];

    if (id == 0)
        return;
    if (id < SLOTS || !claim(slot, id)) {
        lapse_note("An nvtxRangeEnd for a range that was not open was ignored.");
        return;
    }
    lapse_async_end(&slot->span, 0);
    atomic_store_explicit(&slot->id, FREE, memory_order_release);
    if (atomic_load_explicit(&full, memory_order_relaxed))
        atomic_store_explicit(&full, false, memory_order_relaxed);
}
