/* NVML, and the four calls of CUDA's driver that lapse makes, for machines with no GPU.
 *
 * STAND_IN_GPUS has a letter for each GPU: c has a counter, s one that steps every 100 ms, p only its present power,
 * a only an averaged power, n nothing. GPU i draws 100 * (i + 1) W. With STAND_IN_WAVE_MS, a counter's GPU draws three
 * times that in every other stretch of that length on CLOCK_MONOTONIC_RAW. CUDA numbers the GPUs in reverse. */
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "energy/nvidia.h"

#define SAME_PLACE(ours, theirs) \
    _Static_assert(offsetof(struct nvidia_field, ours) == offsetof(nvmlFieldValue_t, theirs), #theirs)
SAME_PLACE(id, fieldId);
SAME_PLACE(type, valueType);
SAME_PLACE(result, nvmlReturn);
SAME_PLACE(value, value);
_Static_assert(sizeof(struct nvidia_field) == sizeof(nvmlFieldValue_t), "a field");
_Static_assert(NVIDIA_FIELD_POWER_NOW == NVML_FI_DEV_POWER_INSTANT, "the field");
_Static_assert(NVIDIA_VALUE_UNSIGNED == NVML_VALUE_TYPE_UNSIGNED_INT, "its type");

#define STEP_US 100000

static char devices[8];

static const char *kinds(void)
{
    const char *letters = getenv("STAND_IN_GPUS");

    return letters ? letters : "";
}

static unsigned index_of(nvmlDevice_t device)
{
    return (unsigned)((char *)device - devices);
}

static unsigned milliwatts_of(nvmlDevice_t device)
{
    return 100000 * (index_of(device) + 1);
}

static nvmlReturn_t if_one_of(const char *letters, nvmlDevice_t device)
{
    return strchr(letters, kinds()[index_of(device)]) ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlInit_v2(void)
{
    return *kinds() ? NVML_SUCCESS : NVML_ERROR_DRIVER_NOT_LOADED;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    return result == NVML_ERROR_DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Not Supported";
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *deviceCount)
{
    *deviceCount = (unsigned)strnlen(kinds(), sizeof devices);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    *device = (nvmlDevice_t)&devices[index];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length)
{
    snprintf(uuid, length, "GPU-a%u010203-0405-0607-0809-0a0b0c0d0e0f", index_of(device));
    return length < NVML_DEVICE_UUID_V2_BUFFER_SIZE ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length)
{
    snprintf(name, length, "Stand-in %u", index_of(device));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy)
{
    const char *wave_ms = getenv("STAND_IN_WAVE_MS");
    unsigned long long half_us = wave_ms ? strtoull(wave_ms, NULL, 10) * 1000 : 0;
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_RAW, &now);

    unsigned long long us = (unsigned long long)now.tv_sec * 1000000 + (unsigned long long)now.tv_nsec / 1000;

    us -= kinds()[index_of(device)] == 's' ? us % STEP_US : 0;
    us += half_us ? 2 * (us / half_us / 2 * half_us + us / half_us % 2 * (us % half_us)) : 0;
    *energy = us * (milliwatts_of(device) / 1000) / 1000;
    return if_one_of("cs", device);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int valuesCount, nvmlFieldValue_t *values)
{
    for (nvmlFieldValue_t *field = values; field < values + valuesCount; field++) {
        field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
        field->value.uiVal = milliwatts_of(device);
        field->nvmlReturn =
            field->fieldId == NVML_FI_DEV_POWER_INSTANT ? if_one_of("csp", device) : NVML_ERROR_NOT_SUPPORTED;
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power)
{
    *power = milliwatts_of(device);
    return if_one_of("cspa", device);
}

/* CUDA_VISIBLE_DEVICES holds one digit here. */
int cuInit(unsigned flags);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetUuid(unsigned char *uuid, int device);

int cuInit(unsigned flags)
{
    return flags != 0 || getenv("STAND_IN_NO_CUDA") ? 999 : 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");

    *device = (int)strlen(kinds()) - 1 - (visible ? visible[0] - '0' : ordinal);
    return 0;
}

int cuDeviceGetUuid(unsigned char *uuid, int device)
{
    for (unsigned char at = 0; at < 16; at++)
        uuid[at] = at > 0 ? at : (unsigned char)(0xa0 + device);
    return 0;
}
