#include "record/path.h"

#include "os/memory.h"

#define PATH_BUCKETS 65536U
#define CALIBRATION_PATHS 1

static _Atomic(struct lapse_path *) buckets[PATH_BUCKETS];
static _Atomic uint32_t path_count;
static struct pool pool;

static struct lapse_path *make_path(const struct lapse_path *parent, struct lapse_site *site, bool overflow)
{
    /* Each path may gain one overflow child, so those have room past the limit.
     * Relaxed: the limit may be passed by a race, and the counter only hands out distinct ids. */
    if (peek(path_count) >= (overflow ? PATH_ID_LIMIT - THREAD_LIMIT : LAPSE_MAX_PATHS + CALIBRATION_PATHS))
        return NULL;

    struct lapse_path *path = pool_take(&pool, sizeof *path);

    if (path) {
        path->parent = parent;
        path->site = site;
        path->id = 1 + atomic_fetch_add_explicit(&path_count, 1, memory_order_relaxed);
        path->depth = parent ? parent->depth + 1 : 1;
        path->overflow = overflow;
    }
    return path;
}

static const struct lapse_path *find_or_add(const struct lapse_path *parent, struct lapse_site *site, bool overflow)
{
    _Atomic(struct lapse_path *) *bucket = &buckets[(salt_of(path_id(parent)) + site->id) % PATH_BUCKETS];
    struct lapse_path *made = NULL;

    for (;;) {
        /* Pairs with the exchange below. */
        struct lapse_path *first = atomic_load_explicit(bucket, memory_order_acquire);

        for (const struct lapse_path *path = first; path; path = path->next)
            if (path->parent == parent && path->site == site && path->overflow == overflow)
                return path;
        made = made ? made : make_path(parent, site, overflow);
        if (!made)
            return NULL;
        made->next = first;
        if (atomic_compare_exchange_strong(bucket, &first, made))
            return made;
    }
}

const struct lapse_path *path_get(const struct lapse_path *parent, struct lapse_site *site)
{
    if (parent && parent->overflow)
        return parent;
    if (site == &site_too_deep || (parent && parent->depth >= LAPSE_MAX_DEPTH))
        return find_or_add(parent, &site_too_deep, true);

    const struct lapse_path *path = find_or_add(parent, site, false);

    return path ? path : find_or_add(parent, &site_other, true);
}

void paths_touch(void)
{
    pages_touch(buckets, sizeof buckets);
    pool_touch(&pool);
}
