/* The figures of each site in one phase. A phase itself is a profile_series. */
#ifndef LAPSE_PROFILE_PHASES_H
#define LAPSE_PROFILE_PHASES_H

#include "profile/figures.h"

struct phase_row {
    uint32_t site;
    struct profile_share sums; /* a span inside another of the same site adds nothing to the total */
    uint64_t mean_ns;
};

/* Appends a `const struct profile_series *` for each phase, in the order in which they first began. */
void phases_list(struct buffer *phases, const struct profile *profile);

/* Replaces what `rows` holds by a phase_row for each site, the most self time first. */
void phase_select(struct buffer *rows, const struct profile *profile, const char *phase, const char *filter);

uint64_t phase_begin_unix_ns(const struct profile *profile, const struct profile_series *phase);

#endif
