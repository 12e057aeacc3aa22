/* The public functions of include/lapse/device.h, which pass the call on as those in api.c do. */
#include "record/device.h"
#include "runtime/copies.h"

int lapse_device_launch(const lapse_path **parent)
{
    return parent && active_calls() ? serving_copy()->devices->launch(parent) : 0;
}

void lapse_device_span_add(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns,
                           uint64_t bytes, uint32_t device, uint32_t stream)
{
    if (active_calls())
        serving_copy()->devices->span_add(parent, site ? site : lapse_site_get(NULL, NULL), begin_ns, end_ns, bytes,
                                          device, stream);
}

void lapse_device_time_add(uint32_t device, unsigned activities, uint64_t begin_ns, uint64_t end_ns)
{
    if (active_calls())
        serving_copy()->devices->time_add(device, activities, begin_ns, end_ns);
}

void lapse_device_flaw_add(lapse_device_flaw flaw, uint64_t records)
{
    if (active_calls())
        serving_copy()->devices->flaw_add(flaw, records);
}

void lapse_device_set_flush(void (*flush)(void))
{
    serving_copy()->devices->set_flush(flush);
}
