/* Turns readings of the sensors into curves of energy. Times count from the start of the run. */
#ifndef LAPSE_CMD_ENERGY_SAMPLER_H
#define LAPSE_CMD_ENERGY_SAMPLER_H

#include "energy/sensors.h"
#include "energy/track.h"

struct channel {
    struct sensor *sensor;
    struct track track;
    double least_watts, most_watts;
    uint64_t before, now; /* readings */
    bool has_before, has_now;
    bool is_moving; /* its last interval had any energy */
};

/* Starts zeroed. */
struct sampler {
    struct sensors sensors;
    struct channel *channels;   /* one for each sensor */
    struct track totals[PARTS]; /* of the counted sensors */
    uint64_t read_ns, intervals;
};

/* What the counted sensors measured between two readings. */
struct draw {
    uint64_t from_ns, to_ns;
    double microjoules[PARTS];
    bool gap;
};

/* Finds the sensors. Returns false without memory; close it either way. */
bool sampler_open(struct sampler *sampler);
void sampler_close(struct sampler *sampler);

/* Reads every sensor. Returns false if it is better to try again soon, because one that worked has no news. */
bool sampler_read(struct sampler *sampler, uint64_t now_ns);

/* Takes the last readings as the first of the run. */
void sampler_begin(struct sampler *sampler);

/* Ends an interval with the last readings. */
struct draw sampler_advance(struct sampler *sampler, uint64_t now_ns, bool is_last);

/* The mean time between readings, or a sensor's own lag if that is longer. */
uint64_t sampler_resolution_ns(const struct sampler *sampler);

#endif
