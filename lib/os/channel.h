/* How a recording process reaches `lapse run`: a socket with an abstract name, which needs no file system and no
 * inherited descriptor. The process hands over its segment, so that the launcher keeps it even if it is deleted. */
#ifndef LAPSE_OS_CHANNEL_H
#define LAPSE_OS_CHANNEL_H

#include "os/compiler.h"

/* A process that has written its own profile says so. */
enum farewell {
    FAREWELL_NONE,
    FAREWELL_SAVED,
    FAREWELL_OF_RANK,
    FAREWELL_OF_LAST_RANK, /* which completed its job's profile */
};

/* Anyone can see the socket's name, so a greeting must also carry the secret from the environment. */
struct greeting {
    uint64_t secret, process_id;
    uint32_t pid;
    uint32_t saved; /* enum farewell */
};

/* Returns a listening descriptor that never blocks, or -errno. */
int channel_listen(uint64_t run_id);

/* Takes the next greeting that carries `secret`. `segment_fd` is -1 for a process in private memory.
 * Returns false when none is waiting. */
bool channel_receive(int listener, uint64_t secret, struct greeting *greeting, int *segment_fd);

/* Sends a greeting, with `segment_fd` unless that is -1. Never waits. */
void channel_greet(uint64_t run_id, struct greeting greeting, int segment_fd);

/* Returns 0 if a launcher listens, or -errno. */
int channel_probe(uint64_t run_id);

static inline bool channel_is_open(uint64_t run_id)
{
    return channel_probe(run_id) == 0;
}

#endif
