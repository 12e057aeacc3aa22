#include "record/device.h"

#include "record/async.h"
#include "record/events.h"
#include "record/node.h"
#include "segment/devices.h"

static void (*_Atomic adapter_flush)(void);

static int device_launch(const lapse_path **parent)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter();

    if (!thread)
        return 0;

    bool wanted = !thread->paused;

    *parent = thread_top_node(thread)->path;
    thread_leave(thread);
    return wanted;
}

static void device_span_add(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns,
                            uint64_t bytes, uint32_t device, uint32_t stream)
{
    KEEP_ERRNO;
    struct thread *thread = thread_enter_or_drop();

    if (!thread)
        return;
    if (end_ns >= thread->reset_ns) {
        const struct lapse_path *path = device < LAPSE_MAX_DEVICES ? path_get(parent, site) : NULL;
        const struct node *node = path ? node_for_async(thread, path) : NULL;

        if (end_ns < begin_ns)
            events_note(thread, NOTE_BACKWARD_SPAN, site);
        if (!node || !node->off)
            async_record(thread, path, (struct async_span){begin_ns, end_ns, bytes, stream_tag(device, stream)});
    }
    thread_leave(thread);
}

static struct lapse_site *tally_site(uint32_t device, unsigned activities)
{
    static _Atomic(struct lapse_site *) sites[LAPSE_MAX_DEVICES][DEVICE_TALLIES];
    /* Pairs with the store below. */
    struct lapse_site *site = atomic_load_explicit(&sites[device][activities], memory_order_acquire);

    if (!site) {
        char name[32];

        snprintf(name, sizeof name, DEVICE_TALLY_PREFIX "%u %u", device, activities);
        site = site_named(name);
        atomic_store_explicit(&sites[device][activities], site, memory_order_release);
    }
    return site;
}

/* Once for each process, and again after a reset has cleared the count. */
static void count_user(struct thread *thread, uint32_t device, uint64_t at_ns)
{
    static _Atomic uint64_t counted[LAPSE_MAX_DEVICES];
    uint64_t era = thread->generation + thread->reset_ns;

    /* Relaxed: it only picks one thread to count. */
    if (peek(counted[device]) != era && atomic_exchange_explicit(&counted[device], era, memory_order_relaxed) != era)
        events_tally(thread, tally_site(device, DEVICE_USERS), at_ns, 1);
}

static void device_time_add(uint32_t device, unsigned activities, uint64_t begin_ns, uint64_t end_ns)
{
    KEEP_ERRNO;
    bool valid = device < LAPSE_MAX_DEVICES && activities > 0 && activities < DEVICE_TALLIES;
    struct thread *thread = valid ? thread_enter_or_drop() : NULL;

    if (!thread)
        return;
    begin_ns = GREATER(begin_ns, thread->reset_ns);
    if (begin_ns < end_ns) {
        count_user(thread, device, end_ns);
        events_tally(thread, tally_site(device, activities), end_ns, end_ns - begin_ns);
    }
    thread_leave(thread);
}

static void device_flaw_add(lapse_device_flaw flaw, uint64_t records)
{
    KEEP_ERRNO;
    struct thread *thread = (unsigned)flaw < DEVICE_FLAWS && records > 0 ? thread_enter_or_drop() : NULL;
    char name[32];

    if (!thread)
        return;
    snprintf(name, sizeof name, DEVICE_FLAW_PREFIX "%u", (unsigned)flaw);
    events_tally(thread, site_named(name), clock_now_ns(), records);
    if (flaw == LAPSE_DEVICE_DROPPED || flaw == LAPSE_DEVICE_UNTIMED)
        process_count_dropped((int64_t)records);
    thread_leave(thread);
}

static void device_set_flush(void (*flush)(void))
{
    /* Pairs with the load in devices_flush(). */
    atomic_store(&adapter_flush, flush);
}

void devices_flush(void)
{
    void (*flush)(void) = atomic_load(&adapter_flush);

    if (flush)
        flush();
}

const struct device_calls own_device_calls = {
    .launch = device_launch,
    .span_add = device_span_add,
    .time_add = device_time_add,
    .flaw_add = device_flaw_add,
    .set_flush = device_set_flush,
};
