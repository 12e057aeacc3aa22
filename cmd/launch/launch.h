/* One run of a program under lapse, from the checks before it to the report after it. */
#ifndef LAPSE_CMD_LAUNCH_H
#define LAPSE_CMD_LAUNCH_H

#include <stdio.h>

#include "os/file.h"

struct launch {
    char **arguments;
    char output[PATH_MAX]; /* absolute */
    bool no_adapters, quiet;
    uint64_t energy_period_ns; /* 0 to measure none */
};

/* Returns the status to exit with, or dies by the signal that killed the program. */
int launch_run(const struct launch *launch);

#endif
