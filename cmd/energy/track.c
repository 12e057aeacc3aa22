#include "energy/track.h"

bool track_begin(struct track *track)
{
    return buffer_reserve(&track->points, (TRACK_MOST_STEPS + 1) * sizeof(struct energy_point)) &&
           buffer_grow(&track->points, sizeof(struct energy_point));
}

void track_add(struct track *track, uint64_t at_ns, uint64_t microjoules, uint64_t measured_ns)
{
    struct energy_point *points = BUFFER_ITEMS(&track->points, struct energy_point);
    struct energy_point last = curve_end(track_curve(track));

    if (track->readings >> track->halvings == TRACK_MOST_STEPS) {
        for (size_t index = 1; index <= TRACK_MOST_STEPS / 2; index++)
            points[index] = points[2 * index];
        track->halvings++;
    }
    size_t index = (size_t)(track->readings++ >> track->halvings) + 1;

    points[index] = (struct energy_point){at_ns, last.microjoules + microjoules, last.measured_ns + measured_ns};
    track->points.length = (index + 1) * sizeof *points;
}
