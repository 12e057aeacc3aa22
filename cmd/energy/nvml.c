/* NVIDIA's GPUs, through the NVML of their driver. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "energy/nvidia.h"
#include "energy/sensors.h"

/* No other name: libnvidia-ml.so may be a stub that prints on stdout. */
#define LIBRARY "libnvidia-ml.so.1"

/* "GPU-" and the first eight digits. NVML's numbers start again in each container. */
#define SHOWN_UUID_BYTES 12

/* Each returns 0 for success. */
static struct {
    int (*start)(void);
    int (*count)(unsigned *count);
    int (*handle)(unsigned index, void **device);
    int (*uuid)(void *device, char *text, unsigned capacity);
    int (*name)(void *device, char *text, unsigned capacity);
    int (*millijoules)(void *device, unsigned long long *value);
    int (*milliwatts)(void *device, unsigned *value);
    int (*fields)(void *device, int count, struct nvidia_field *fields);
    const char *(*explain)(int error);
} nvml;

static bool read_counter(struct sensor *sensor, uint64_t *value)
{
    unsigned long long millijoules = 0;
    bool read = nvml.millijoules && nvml.millijoules(sensor->handle, &millijoules) == 0;

    *value = millijoules * 1000;
    return read;
}

static bool read_power(struct sensor *sensor, uint64_t *value)
{
    struct nvidia_field field = {.id = NVIDIA_FIELD_POWER_NOW};
    bool read = nvml.fields && nvml.fields(sensor->handle, 1, &field) == 0 && field.result == 0 &&
                field.type == NVIDIA_VALUE_UNSIGNED;

    *value = field.value.plain;
    return read;
}

static bool read_averaged_power(struct sensor *sensor, uint64_t *value)
{
    unsigned milliwatts = 0;
    bool read = nvml.milliwatts(sensor->handle, &milliwatts) == 0;

    *value = milliwatts;
    return read;
}

static bool choose_source(struct sensor *sensor)
{
    static bool (*const readers[SOURCES])(struct sensor *, uint64_t *) = {read_counter, read_power,
                                                                          read_averaged_power};
    uint64_t value;

    for (int source = 0; source < SOURCES; source++) {
        sensor->source = (enum energy_source)source;
        sensor->read = readers[source];
        if (sensor->read(sensor, &value) && value > 0)
            return true;
    }
    return false;
}

static bool is_listed(const struct buffer *starts, const char *uuid)
{
    for (size_t at = 0; at < starts->length; at += strlen(starts->bytes + at) + 1)
        if (strncasecmp(uuid, starts->bytes + at, strlen(starts->bytes + at)) == 0)
            return true;
    return false;
}

/* `visible` is NULL for all. Returns false if the GPU is hidden from the program. */
static bool add_gpu(struct sensors *sensors, unsigned index, const struct buffer *visible)
{
    struct sensor sensor = {.domain = DOMAIN_GPU, .device = index, .counted = true, .folder = -1, .fd = -1};
    int error = nvml.handle(index, &sensor.handle);

    error = error ? error : nvml.uuid(sensor.handle, sensor.id, sizeof sensor.id);
    if (error) {
        buffer_printf(&sensors->notes, "The energy of GPU %u is not measured: %s. See what nvidia-smi says of it.%c",
                      index, nvml.explain(error), 0);
        return true;
    }
    if (visible && !is_listed(visible, sensor.id))
        return false;
    nvml.name(sensor.handle, sensor.model, sizeof sensor.model);
    memcpy(sensor.name, sensor.id, SHOWN_UUID_BYTES);
    if (!choose_source(&sensor)) {
        buffer_printf(&sensors->notes, "The energy of %s is not measured: it reports neither energy nor power.%c",
                      sensor.name, 0);
        return true;
    }
    if (sensor.source != SOURCE_COUNTER)
        buffer_printf(&sensors->notes, "%s has no energy counter, so its energy is summed from readings of %s.%c",
                      sensor.name,
                      sensor.source == SOURCE_POWER ? "its power, which miss what happens between them"
                                                    : "a power that may be the mean of the last second",
                      0);
    buffer_append(&sensors->items, &sensor, sizeof sensor);
    return true;
}

static bool bind_all(void *library)
{
    nvidia_bind(library, "nvmlDeviceGetTotalEnergyConsumption", &nvml.millijoules);
    nvidia_bind(library, "nvmlDeviceGetFieldValues", &nvml.fields);
    return nvidia_bind(library, "nvmlInit_v2", &nvml.start) &&
           nvidia_bind(library, "nvmlDeviceGetCount_v2", &nvml.count) &&
           nvidia_bind(library, "nvmlDeviceGetHandleByIndex_v2", &nvml.handle) &&
           nvidia_bind(library, "nvmlDeviceGetUUID", &nvml.uuid) &&
           nvidia_bind(library, "nvmlDeviceGetName", &nvml.name) &&
           nvidia_bind(library, "nvmlDeviceGetPowerUsage", &nvml.milliwatts) &&
           nvidia_bind(library, "nvmlErrorString", &nvml.explain);
}

static void add_gpus(struct sensors *sensors)
{
    const char *chosen = getenv("CUDA_VISIBLE_DEVICES");
    struct buffer visible = {0};
    /* Before NVML starts, since this may fork. */
    bool is_known = chosen && cuda_visible_uuids(chosen, &visible);
    unsigned count = 0, shown = 0;
    int error = nvml.start();

    error = error ? error : nvml.count(&count);
    if (error)
        buffer_printf(&sensors->notes, "No GPU's energy is measured: NVML says '%s'. See what nvidia-smi says.%c",
                      nvml.explain(error), 0);
    for (unsigned index = 0; !error && index < count; index++)
        shown += add_gpu(sensors, index, is_known ? &visible : NULL);
    if (!error && shown == 0)
        buffer_printf(&sensors->notes, "No GPU's energy is measured: %s.%c",
                      count > 0 ? "CUDA_VISIBLE_DEVICES hides them all" : "NVML finds none", 0);
    if (chosen && !is_known && count > 0)
        buffer_printf(&sensors->notes,
                      "Every GPU's energy is counted, because CUDA's driver did not say which ones "
                      "CUDA_VISIBLE_DEVICES means. List them there by the UUIDs that `nvidia-smi -L` shows.%c",
                      0);
    buffer_free(&visible);
}

void nvml_find(struct sensors *sensors)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);

    if (library && bind_all(library))
        add_gpus(sensors);
    else if (library || sensors_count(sensors) == 0 || access("/dev/nvidiactl", F_OK) == 0)
        buffer_printf(&sensors->notes, "No GPU's energy is measured: " LIBRARY ", of NVIDIA's driver, %s.%c",
                      library ? "is too old" : "cannot be loaded", 0);
}
