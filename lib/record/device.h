/* The calls of include/lapse/device.h. */
#ifndef LAPSE_RECORD_DEVICE_H
#define LAPSE_RECORD_DEVICE_H

#include <lapse/device.h>

/* Part of the service, so members are only ever appended. */
struct device_calls {
    int (*launch)(const lapse_path **parent);
    void (*span_add)(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns, uint64_t bytes,
                     uint32_t device, uint32_t stream);
    void (*time_add)(uint32_t device, unsigned activities, uint64_t begin_ns, uint64_t end_ns);
    void (*flaw_add)(lapse_device_flaw flaw, uint64_t records);
    void (*set_flush)(void (*flush)(void));
};

extern const struct device_calls own_device_calls;

/* Has the adapter, if there is one, add what its runtime still holds. */
void devices_flush(void);

#endif
