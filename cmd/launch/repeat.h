/* `lapse run --repeat`: several runs, one after the other, in one file. */
#ifndef LAPSE_CMD_REPEAT_H
#define LAPSE_CMD_REPEAT_H

#include "launch/launch.h"

/* Stops at the first run that fails or is interrupted, and ends as that did. The file then has that run too. */
int repeat_run(const struct launch *launch, uint32_t count);

#endif
