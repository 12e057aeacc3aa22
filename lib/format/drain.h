/* Moving kept spans from a segment's pages into a file. A page is given back only after its spans are written, so
 * whoever seals the segment later adds the rest. A span may thus be written twice, and readers skip the repeat. */
#ifndef LAPSE_FORMAT_DRAIN_H
#define LAPSE_FORMAT_DRAIN_H

#include "format/output.h"
#include "os/clock.h"
#include "segment/view.h"

/* How often to drain. A page that is still filling is taken less often, since each piece of it has a header. */
#define DRAIN_INTERVAL_NS (10 * NS_PER_MS)
#define DRAIN_ALL_INTERVAL_NS NS_PER_S

/* Appends to `image` all kept spans that have not been drained, and leaves the segment as it is. */
void drain_seal(struct buffer *image, const struct segment_view *view);

/* What one drainer keeps between rounds. Starts zeroed. */
struct drain {
    struct buffer image, pages;
    uint64_t all_drained_ns, rest_until_ns;
};

/* Adds waiting spans to the output and gives their pages back, unless that would leave the disk no room for the
 * figures. The view must be fresh. */
void drain_round(struct drain *drain, const struct segment_view *view, const struct output *output);

void drain_free(struct drain *drain);

#endif
