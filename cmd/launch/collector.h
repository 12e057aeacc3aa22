/* Keeps the segments of a run's processes, and seals them into its one profile. */
#ifndef LAPSE_CMD_COLLECTOR_H
#define LAPSE_CMD_COLLECTOR_H

#include "energy/meter.h"
#include "launch/upkeep.h"

/* Set `root`, `output`, `checkpoints` and `meter`, and zero the rest. */
struct collector {
    const char *root;
    struct output output;
    struct checkpoints checkpoints;
    struct meter *meter; /* NULL without --energy */
    uint64_t secret;
    int listener;
    uint32_t main_pid;
    uint64_t start_ns, start_unix_ns; /* of the run; set them as it starts */
    struct buffer members;
    uint64_t looked_ns;
    size_t joined_since_look;
    size_t sealed_count; /* over the whole run */
    uint64_t rest_until_ns;
    bool short_of_fds;
    int shortage; /* -errno if collector_seal() may have left a process in shared memory for want of something */

    /* What collector_seal() found of a parallel job. */
    bool has_rank, has_other_rank; /* the second: one that mpirun did not start this launcher for */
    bool completed_job;            /* a rank did, that saved its own profile */
};

/* Without a socket `listener` is negative. Processes then save their own profiles, and the folder has the rest. */
void collector_open(struct collector *collector);

/* Greets new processes, keeps up those that run, and saves those that are gone once there are many. Call it when
 * `listener` is readable, and after the number of milliseconds that it returns, unless that is -1. */
int collector_attend(struct collector *collector);

/* Takes the last reading of energy, now that the main process has ended. */
void collector_stop_meter(struct collector *collector);

/* Seals every process into `image`, now that the main one has ended like this. What could not be sealed is appended
 * to `notes`, as sentences with their NULs. */
void collector_seal(struct collector *collector, const struct segment_ending *ending, struct buffer *image,
                    struct buffer *notes);

/* Whether `lapse recover` could find everything that was sealed. */
bool collector_is_recoverable(const struct collector *collector);

/* With `saved`, removes the segments of the processes that are gone. */
void collector_close(struct collector *collector, bool saved);

#endif
