#include "energy/track.h"

bool track_begin(struct track *track)
{
    return buffer_reserve(&track->points, (TRACK_MOST_STEPS + 1) * sizeof(struct energy_point)) &&
           buffer_grow(&track->points, sizeof(struct energy_point));
}

void track_lengthen(struct track *track, uint64_t at_ns, uint64_t microjoules, uint64_t measured_ns)
{
    struct energy_point *last = &BUFFER_ITEMS(&track->points, struct energy_point)[track_curve(track).count - 1];

    *last = (struct energy_point){at_ns, last->microjoules + microjoules, last->measured_ns + measured_ns};
}

void track_add(struct track *track, uint64_t at_ns, uint64_t microjoules, uint64_t measured_ns)
{
    struct energy_point *points = BUFFER_ITEMS(&track->points, struct energy_point);

    if (track->readings >> track->halvings == TRACK_MOST_STEPS) {
        for (size_t index = 1; index <= TRACK_MOST_STEPS / 2; index++)
            points[index] = points[2 * index];
        track->points.length = (TRACK_MOST_STEPS / 2 + 1) * sizeof *points;
        track->halvings++;
    }
    if (track->readings++ % (UINT64_C(1) << track->halvings) == 0) {
        struct energy_point last = curve_end(track_curve(track));

        buffer_append(&track->points, &last, sizeof last);
    }
    track_lengthen(track, at_ns, microjoules, measured_ns);
}
