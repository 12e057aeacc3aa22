/* What the GPUs of a run did: how long they were busy, what overlapped, and the sites of their work. */
#ifndef LAPSE_PROFILE_GPU_H
#define LAPSE_PROFILE_GPU_H

#include "profile/rows.h"
#include "profile/summary.h"
#include "segment/devices.h"

enum gpu_work {
    GPU_KERNEL,
    GPU_COPY,
    GPU_MEMSET,
    GPU_WORKS /* also: a site of the host */
};

enum gpu_work gpu_work_of(const struct profile_site *site);

/* Each time counts a moment once in each process, however many streams were at work. Memsets count as copies.
 * The CPU is at work while no thread of the process waits in the GPU's runtime. */
struct gpu_device {
    uint32_t number;
    uint64_t processes;
    uint64_t busy_ns, kernel_ns, copy_ns, kernel_and_copy_ns;
    uint64_t cpu_and_gpu_ns, cpu_and_kernel_ns, cpu_and_copy_ns, all_three_ns;
    double busy_percent; /* of the wall time, once for each rank that used it */
};

struct gpu_figures {
    bool any; /* else the run had no GPU work */
    size_t device_count;
    struct gpu_device devices[LAPSE_MAX_DEVICES];
    uint64_t flaws[DEVICE_FLAWS];
    struct rows sites[GPU_WORKS]; /* the costliest first */
};

/* Returns 0 or -ENOMEM. Free the figures either way. */
int gpu_derive(struct gpu_figures *figures, const struct profile *profile, const struct summary *summary);
void gpu_free(struct gpu_figures *figures);

#endif
