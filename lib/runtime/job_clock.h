/* Putting the calendars of a job's members on that of member 0, by round trips along the tree. */
#ifndef LAPSE_RUNTIME_JOB_CLOCK_H
#define LAPSE_RUNTIME_JOB_CLOCK_H

#include "runtime/job_tree.h"

struct alignment {
    int64_t offset_ns; /* to add to this member's calendar */
    uint64_t error_ns; /* the true offset is no further off */
};

/* Every member must call it. */
struct alignment job_clock_measure(struct tree *tree);

/* One offset that holds from the first measurement to the second, between which the clocks may have drifted. */
struct alignment job_clock_span(struct alignment first, struct alignment second);

#endif
