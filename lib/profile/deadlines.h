/* The figures of each site that has a deadline. */
#ifndef LAPSE_PROFILE_DEADLINES_H
#define LAPSE_PROFILE_DEADLINES_H

#include "profile/rows.h"

struct deadline_row {
    uint32_t site;
    struct figures figures;
    struct figures period; /* of the intervals between its starts on each thread */
    bool periodic;         /* nearly all of them were seen, and most are alike */
};

/* Appends a deadline_row for each, those with the most misses first. Returns 0 or -ENOMEM. */
int deadlines_select(struct buffer *rows, const struct profile *profile, const char *filter);

#endif
