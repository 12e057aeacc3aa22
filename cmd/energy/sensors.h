/* The energy sensors of this machine. */
#ifndef LAPSE_CMD_ENERGY_SENSORS_H
#define LAPSE_CMD_ENERGY_SENSORS_H

#include "os/file.h"
#include "profile/energy_curve.h"

#define SENSOR_TEXT_BYTES 96

struct sensor {
    char name[SENSOR_TEXT_BYTES], model[SENSOR_TEXT_BYTES];
    char id[SENSOR_TEXT_BYTES]; /* the same for every launcher on the host */
    enum energy_domain domain;
    enum energy_source source;
    uint32_t device; /* the socket, or NVML's number */
    bool counted;
    uint64_t range_uj; /* where a counter wraps; 0 if it does not, or that is unknown */

    /* Gives microjoules for a counter, and else milliwatts. */
    bool (*read)(struct sensor *sensor, uint64_t *value);
    int folder, fd; /* of a powercap zone and its counter; else negative */
    void *handle;   /* of a GPU */
};

/* Starts zeroed. */
struct sensors {
    struct buffer items; /* struct sensor */
    struct buffer notes; /* what is missing or doubtful, and the cure: sentences, each with its NUL */
};

/* Each adds the sensors that can be read. */
void powercap_find(struct sensors *sensors);
void nvml_find(struct sensors *sensors);

void sensors_find(struct sensors *sensors);
void sensors_close(struct sensors *sensors);

static inline size_t sensors_count(const struct sensors *sensors)
{
    return BUFFER_COUNT(&sensors->items, struct sensor);
}

static inline struct sensor *sensor_at(const struct sensors *sensors, size_t index)
{
    return &BUFFER_ITEMS(&sensors->items, struct sensor)[index];
}

#endif
