/* Work that runs on a GPU and is reported afterwards. This is for the adapter of a runtime such as CUDA.
 * The rules at the top of lapse.h hold, and times are on the scale of lapse_now_ns().
 *
 * Whether work counts is decided at its launch. So what is added here is recorded even during a pause, and is left
 * out if it was over before the last reset. */
#ifndef LAPSE_DEVICE_H
#define LAPSE_DEVICE_H

#include <lapse/lapse.h>

#define LAPSE_MAX_DEVICES 64 /* the work of later ones is counted as dropped */

/* The categories of the sites of device spans. The unit of the last two is "bytes". */
#define LAPSE_DEVICE_KERNEL "device kernel"
#define LAPSE_DEVICE_COPY "device copy"
#define LAPSE_DEVICE_MEMSET "device memset"

/* What may be going on at one time. */
#define LAPSE_DEVICE_COMPUTING 1U
#define LAPSE_DEVICE_COPYING 2U /* or setting memory */
#define LAPSE_DEVICE_AWAITED 4U /* a thread of this process is waiting in the runtime */

#ifdef __cplusplus
extern "C" {
#endif

typedef enum lapse_device_flaw {
    LAPSE_DEVICE_DROPPED,  /* the runtime lost the record */
    LAPSE_DEVICE_UNTIMED,  /* it came without usable times */
    LAPSE_DEVICE_UNPLACED, /* its launch is unknown, so it was added at the top of the tree */
    LAPSE_DEVICE_LATE      /* it came too late for all of its time to be given to lapse_device_time_add() */
} lapse_device_flaw;

/* Call it on the thread that launches work. Returns 1 if that work is to be recorded, and sets `parent` to its place
 * in the tree; 0 while paused or not recording. */
LAPSE_API int lapse_device_launch(const lapse_path **parent);

/* As lapse_span_add(), for a site of one of the categories above. Traces have a track for each stream. */
LAPSE_API void lapse_device_span_add(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns,
                                     uint64_t bytes, uint32_t device, uint32_t stream);

/* Says that all of `activities` were going on for this stretch of time, whatever else was. Give each moment once for
 * each combination that held: a kernel that was awaited counts under COMPUTING, and under COMPUTING | AWAITED. */
LAPSE_API void lapse_device_time_add(uint32_t device, unsigned activities, uint64_t begin_ns, uint64_t end_ns);

/* Counts records with a flaw, for the report. */
LAPSE_API void lapse_device_flaw_add(lapse_device_flaw flaw, uint64_t records);

/* Has `flush` called before the process gives its figures to a job, to add what the runtime still holds. It must not
 * wait for the device. A process has one such function, which must stay loaded. */
LAPSE_API void lapse_device_set_flush(void (*flush)(void));

#ifdef LAPSE_DISABLE
LAPSE_API int lapse_device_launch(const lapse_path **parent)
{
    (void)parent;
    return 0;
}

LAPSE_API void lapse_device_span_add(const lapse_path *parent, lapse_site *site, uint64_t begin_ns, uint64_t end_ns,
                                     uint64_t bytes, uint32_t device, uint32_t stream)
{
    (void)parent, (void)site, (void)begin_ns, (void)end_ns, (void)bytes, (void)device, (void)stream;
}

LAPSE_API void lapse_device_time_add(uint32_t device, unsigned activities, uint64_t begin_ns, uint64_t end_ns)
{
    (void)device, (void)activities, (void)begin_ns, (void)end_ns;
}

LAPSE_API void lapse_device_flaw_add(lapse_device_flaw flaw, uint64_t records)
{
    (void)flaw, (void)records;
}

LAPSE_API void lapse_device_set_flush(void (*flush)(void))
{
    (void)flush;
}
#endif

#ifdef __cplusplus
}
#endif

#endif
