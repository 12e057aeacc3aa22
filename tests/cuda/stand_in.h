/* How the player makes the stand-in CUPTI act as if a GPU were at work. */
#ifndef LAPSE_TESTS_CUDA_STAND_IN_H
#define LAPSE_TESTS_CUDA_STAND_IN_H

#include <stdbool.h>
#include <stdint.h>

struct stand_in_work {
    const char *sort; /* kernel, upload, download, peer, memset, or other for a record that is none of these */
    const char *name;
    uint32_t device, stream, launch_id;
    uint64_t begin_ns, end_ns, bytes; /* on CLOCK_MONOTONIC_RAW; a record that ends at 0 is unfinished */
};

struct stand_in {
    /* Tells the subscriber of a call, if it has asked for that. Ids come from new_id(). */
    uint32_t (*new_id)(uint32_t skipped);
    void (*call)(const char *function, uint32_t id, bool entering);
    void (*record)(const struct stand_in_work *work);
    void (*drop)(uint64_t records);
};

#endif
