/* The process's paths: each is a site under a parent, and NULL is the top. Kept like the sites. */
#ifndef LAPSE_RECORD_PATH_H
#define LAPSE_RECORD_PATH_H

#include "record/site.h"

struct lapse_path {
    const struct lapse_path *parent;
    struct lapse_site *site;
    struct lapse_path *next;
    uint32_t id, depth;
    bool overflow;              /* it stands for paths past a limit, and has no children */
    _Atomic uint64_t published; /* the generation of the segment that has its record */
};

/* The path of `site` under `parent`. Past a limit it is an overflow path, which may be `parent` itself.
 * NULL only without memory. */
const struct lapse_path *path_get(const struct lapse_path *parent, struct lapse_site *site);

/* Takes the page faults of the table now. */
void paths_touch(void);

static inline uint32_t path_id(const struct lapse_path *path)
{
    return path ? path->id : 0;
}

/* Added to a site's id to make a hash in which siblings never collide and lie side by side. */
static inline uint32_t salt_of(uint32_t id)
{
    return (uint32_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

#endif
