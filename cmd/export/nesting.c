#include "export/nesting.h"

#include <string.h>

static bool is_within(const struct profile *profile, uint32_t path, uint32_t outer)
{
    while (path != NO_INDEX && path != outer &&
           profile_path_at(profile, path)->depth > profile_path_at(profile, outer)->depth)
        path = profile_path_at(profile, path)->parent;
    return path == outer;
}

void nesting_fit(struct nesting *nesting, const struct profile *profile, uint32_t path, uint64_t *begin_ns,
                 uint64_t *end_ns)
{
    const struct profile_path *own = profile_path_at(profile, path);
    uint64_t doubt_ns = 2 * NS_PER_US + (*end_ns - *begin_ns) / 2000;
    uint64_t before_children_ns = UINT64_MAX;

    for (; nesting->count > 0; nesting->count--) {
        const struct nesting_run *run = &nesting->runs[nesting->count - 1];
        bool below = is_within(profile, run->parent, path);

        /* Under a context, a child's path need not lie below its parent's. */
        if (run->end_ns + (below ? doubt_ns : 0) <= *begin_ns + (below ? 0 : doubt_ns))
            break;
        if (run->begin_ns + doubt_ns > *begin_ns)
            *begin_ns = LESSER(*begin_ns, subtract_or_zero(run->begin_ns, 1));
        *end_ns = GREATER(*end_ns, run->end_ns);
        before_children_ns = subtract_or_zero(run->begin_ns, 1);
    }
    struct nesting_run *last = nesting->count > 0 ? &nesting->runs[nesting->count - 1] : NULL;

    /* A span leaves a nanosecond for each around it that is still to come, since a coarse counter gives them none. */
    uint64_t earliest_ns = last ? last->end_ns + subtract_or_zero(own->depth, last->depth) : own->depth;

    *begin_ns = GREATER(*begin_ns, LESSER(earliest_ns, before_children_ns));
    *begin_ns = GREATER(*begin_ns, last ? last->end_ns : 0);
    *end_ns = GREATER(*end_ns, *begin_ns);
    if (last && last->parent == own->parent) {
        last->end_ns = *end_ns;
        return;
    }
    if (nesting->count == NESTING_RUNS)
        memmove(nesting->runs, nesting->runs + 1, --nesting->count * sizeof *nesting->runs);
    nesting->runs[nesting->count++] = (struct nesting_run){own->parent, own->depth, *begin_ns, *end_ns};
}
