/* How the figures of devices are stored: as tallies with fixed names, and as the tags of kept spans. */
#ifndef LAPSE_SEGMENT_DEVICES_H
#define LAPSE_SEGMENT_DEVICES_H

#include <lapse/device.h>

#define DEVICE_FLAWS (LAPSE_DEVICE_LATE + 1)

/* Each device has a tally of nanoseconds for each combination of activities. That of none counts its processes. */
#define DEVICE_TALLIES (2 * LAPSE_DEVICE_AWAITED)
#define DEVICE_USERS 0U
#define DEVICE_TALLY_PREFIX "device "     /* then the device, a space and the combination */
#define DEVICE_FLAW_PREFIX "device flaw " /* then the flaw */

static inline uint64_t stream_tag(uint32_t device, uint32_t stream)
{
    return (uint64_t)stream * LAPSE_MAX_DEVICES + device;
}

static inline uint32_t tag_device(uint64_t tag)
{
    return (uint32_t)(tag % LAPSE_MAX_DEVICES);
}

static inline uint32_t tag_stream(uint64_t tag)
{
    return (uint32_t)(tag / LAPSE_MAX_DEVICES);
}

#endif
