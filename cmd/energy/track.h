/* A curve of bounded size. Once it is full, every other point goes, and later ones are kept half as often. */
#ifndef LAPSE_CMD_ENERGY_TRACK_H
#define LAPSE_CMD_ENERGY_TRACK_H

#include "os/buffer.h"
#include "profile/energy_curve.h"

#define TRACK_MOST_STEPS 4096

/* Starts zeroed. */
struct track {
    struct buffer points; /* the last is always the latest reading */
    uint64_t readings;
    unsigned halvings;
};

/* Returns false without memory. Times count from 0. */
bool track_begin(struct track *track);

void track_add(struct track *track, uint64_t at_ns, uint64_t microjoules, uint64_t measured_ns);

/* The same, but as part of the last step, of which there must be one. */
void track_lengthen(struct track *track, uint64_t at_ns, uint64_t microjoules, uint64_t measured_ns);

static inline struct energy_curve track_curve(const struct track *track)
{
    return (struct energy_curve){BUFFER_ITEMS(&track->points, struct energy_point),
                                 BUFFER_COUNT(&track->points, struct energy_point)};
}

#endif
