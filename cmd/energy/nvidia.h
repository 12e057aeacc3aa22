/* The little that lapse calls of NVIDIA's libraries, so that it builds without their headers. The stand-in of the tests
 * compares this with nvml.h. */
#ifndef LAPSE_CMD_ENERGY_NVIDIA_H
#define LAPSE_CMD_ENERGY_NVIDIA_H

#include <dlfcn.h>
#include <string.h>

#include "os/buffer.h"

#define NVIDIA_FIELD_POWER_NOW 186
#define NVIDIA_VALUE_UNSIGNED 1

struct nvidia_field {
    unsigned id, scope;
    long long time_us, latency_us;
    int type, result;
    union {
        unsigned plain;
        unsigned long long wide;
    } value;
};

/* Sets the function pointer at `function`, and returns whether the library has the name. */
static inline bool nvidia_bind(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);

    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

/* Appends the start of the UUID of each GPU that CUDA_VISIBLE_DEVICES, which has this value, leaves to the program,
 * each with its NUL. Returns false if that cannot be found out. */
bool cuda_visible_uuids(const char *value, struct buffer *uuids);

#endif
