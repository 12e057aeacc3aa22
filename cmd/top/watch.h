/* Following one program from reading to reading, as its processes come and go. */
#ifndef LAPSE_CMD_TOP_WATCH_H
#define LAPSE_CMD_TOP_WATCH_H

#include "live/recorders.h"
#include "profile/interval.h"
#include "profile/operators.h"
#include "profile/summary.h"

/* A process and its descendants or, if `pid` is 0, all the processes of a run. */
struct target {
    uint32_t pid;
    uint64_t run_id;
};

/* Set the target, and zero the rest. The intervals point at `profile`, so a watch that has been read cannot move. */
struct watch {
    struct target target;
    struct recorders running;
    struct recorders ending; /* for one more reading, since their launcher has yet to say how they ended */
    struct buffer ended;     /* images, so that no dead process holds a descriptor or shared memory */
    uint64_t readings, read_at_ns;
    struct profile profile, earlier_profile;
    struct inference inference, earlier_inference;
    struct summary summary;
    struct interval latest, whole;
};

/* Takes a reading, unless the last one was final. Returns 0 or -errno. */
int watch_refresh(struct watch *watch);

/* Whether the target lives on, as a script may between two programs. */
bool watch_expects_more(const struct watch *watch);

void watch_close(struct watch *watch);

static inline bool watch_is_running(const struct watch *watch)
{
    return recorders_count(&watch->running) > 0;
}

/* The first reading has only the start of the run to be compared with. */
static inline const struct interval *watch_interval(const struct watch *watch, bool whole)
{
    return whole || watch->readings < 2 ? &watch->whole : &watch->latest;
}

#endif
