#include "energy/sensors.h"

#include <string.h>
#include <unistd.h>

void sensors_find(struct sensors *sensors)
{
    powercap_find(sensors);
    nvml_find(sensors);
}

/* NVML stays loaded until the command ends, which is soon. */
void sensors_close(struct sensors *sensors)
{
    for (size_t index = 0; index < sensors_count(sensors); index++) {
        if (sensor_at(sensors, index)->folder >= 0)
            close(sensor_at(sensors, index)->folder);
        if (sensor_at(sensors, index)->fd >= 0)
            close(sensor_at(sensors, index)->fd);
    }
    buffer_free(&sensors->items);
    buffer_free(&sensors->notes);
}
