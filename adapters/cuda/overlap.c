#include "overlap.h"

#include <lapse/device.h>

static struct stretches awaited, computing[LAPSE_MAX_DEVICES], copying[LAPSE_MAX_DEVICES];

/* New time that has been counted, but not yet merged into `fresh_for`. */
static struct stretches fresh, *fresh_for;

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static struct stretches *past_of(uint32_t device, unsigned activity)
{
    if (activity == LAPSE_DEVICE_AWAITED)
        return &awaited;
    return activity == LAPSE_DEVICE_COMPUTING ? &computing[device] : &copying[device];
}

/* Counts `stretch` under `activities`, and its parts under each larger combination with those from `next` on. */
static void count(uint32_t device, unsigned activities, unsigned next, struct stretch stretch)
{
    if (activities != LAPSE_DEVICE_AWAITED)
        lapse_device_time_add(device, activities, stretch.begin_ns, stretch.end_ns);
    for (unsigned other = next; other <= LAPSE_DEVICE_AWAITED; other *= 2) {
        const struct stretches *past = past_of(device, other);

        for (size_t at = activities & other ? past->count : stretches_seek(past, stretch.begin_ns);
             at < past->count && past->items[at].begin_ns < stretch.end_ns; at++)
            count(device, activities | other, 2 * other,
                  (struct stretch){later(stretch.begin_ns, past->items[at].begin_ns),
                                   earlier(stretch.end_ns, past->items[at].end_ns)});
    }
}

static void merge_fresh(void)
{
    if (fresh_for)
        stretches_merge(fresh_for, &fresh);
    fresh.count = 0;
}

void overlap_add_waits(const struct stretches *waits)
{
    merge_fresh();
    for (uint32_t device = 0; device < LAPSE_MAX_DEVICES; device++)
        for (size_t at = 0; computing[device].count + copying[device].count > 0 && at < waits->count; at++)
            count(device, LAPSE_DEVICE_AWAITED, LAPSE_DEVICE_COMPUTING, waits->items[at]);
    stretches_merge(&awaited, waits);
}

static bool count_gap(uint32_t device, unsigned activity, struct stretch gap)
{
    if (gap.begin_ns >= gap.end_ns)
        return true;
    if (!stretches_append(&fresh, gap))
        return false;
    count(device, activity, LAPSE_DEVICE_COMPUTING, gap);
    return true;
}

bool overlap_add_work(uint32_t device, unsigned activity, struct stretch work)
{
    static uint64_t last_begin_ns;
    struct stretches *past = past_of(device, activity);

    if (past != fresh_for || work.begin_ns < last_begin_ns)
        merge_fresh();
    fresh_for = past;
    last_begin_ns = work.begin_ns;

    uint64_t known_from_ns =
        later(awaited.known_from_ns, later(computing[device].known_from_ns, copying[device].known_from_ns));
    /* What is fresh began no later than this, so all that lies before its end has been counted. */
    uint64_t counted_until_ns = fresh.count > 0 ? fresh.items[fresh.count - 1].end_ns : 0;
    uint64_t from_ns = later(work.begin_ns, later(known_from_ns, counted_until_ns));
    bool whole = work.begin_ns >= known_from_ns;

    for (size_t at = stretches_seek(past, from_ns); at < past->count && past->items[at].begin_ns < work.end_ns; at++) {
        whole &= count_gap(device, activity, (struct stretch){from_ns, past->items[at].begin_ns});
        from_ns = past->items[at].end_ns;
    }
    return count_gap(device, activity, (struct stretch){from_ns, work.end_ns}) && whole;
}
