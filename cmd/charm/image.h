/* One PE as a snapshot in a lapse image: a rank with one thread, on which every entry is a path at the top. */
#ifndef LAPSE_CMD_CHARM_IMAGE_H
#define LAPSE_CMD_CHARM_IMAGE_H

#include "charm/read.h"

/* What a reader of the report should be told, over all PEs. */
struct findings {
    uint64_t rescaled_entries, clamped_entries;
    bool has_idle;
};

struct set_image {
    struct buffer bytes;
    const struct sts *sts;
    const char *program;
    uint64_t id;
    struct life life; /* of the run, which lasts as long as its longest PE */
    struct findings findings;
};

/* Reads all of `detail`, which may be NULL. */
void image_add_pe(struct set_image *image, uint32_t pe, const struct pe_summary *summary, struct pe_detail *detail);

#endif
