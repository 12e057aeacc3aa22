/* A sensor's running totals over time, and the words for sensors. The launcher and the profile share them. */
#ifndef LAPSE_PROFILE_ENERGY_CURVE_H
#define LAPSE_PROFILE_ENERGY_CURVE_H

#include "os/clock.h"

#define MICROJOULES_PER_JOULE 1e6

/* The numbers of these enums are stored in files: append only. */

enum energy_domain {
    DOMAIN_OTHER,
    DOMAIN_PACKAGE,
    DOMAIN_DRAM,
    DOMAIN_CORE,
    DOMAIN_UNCORE,
    DOMAIN_PLATFORM,
    DOMAIN_GPU,
    DOMAINS,
};

enum energy_source {
    SOURCE_COUNTER,
    SOURCE_POWER,
    SOURCE_AVERAGED_POWER,
    SOURCES,
};

/* The first field of each record in a CHUNK_ENERGY. */
enum energy_record {
    ENERGY_RECORDING,
    ENERGY_SENSOR,
    ENERGY_NESTED,
    ENERGY_ASYNC,
    ENERGY_PHASE,
};

enum energy_sensor_flag {
    SENSOR_COUNTED = 1, /* part of the total: no other counted sensor contains it */
    SENSOR_OUTLINE = 2, /* has few points, because another rank of its host keeps them all */
};

enum energy_account_flag {
    ACCOUNT_TOO_SHORT = 1,
    ACCOUNT_GAP = 2,
};

/* What a span's energy is split into. */
enum energy_part {
    PART_CPU,
    PART_GPU,
    PARTS,
};

static inline enum energy_part part_of(enum energy_domain domain)
{
    return domain == DOMAIN_GPU ? PART_GPU : PART_CPU;
}

/* All three only grow along a curve. Time that is not measured is a gap. */
struct energy_point {
    uint64_t at_ns, microjoules, measured_ns;
};

/* At least one point. */
struct energy_curve {
    const struct energy_point *points;
    size_t count;
};

/* The index of the first point after `at_ns`, or the count. */
size_t curve_after(struct energy_curve curve, uint64_t at_ns);

/* The totals at any time: on a straight line between two points, and level beyond the ends. */
struct energy_point curve_at(struct energy_curve curve, uint64_t at_ns);

static inline struct energy_point curve_end(struct energy_curve curve)
{
    return curve.points[curve.count - 1];
}

/* The mean over the time that was measured between two points. Some must have been. */
static inline double watts_between(struct energy_point from, struct energy_point to)
{
    return (double)(to.microjoules - from.microjoules) * (NS_PER_S / MICROJOULES_PER_JOULE) /
           (double)(to.measured_ns - from.measured_ns);
}

#endif
