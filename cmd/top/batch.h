/* Plain text, for pipes and logs. Both return 0 or -errno, and leave a failed write in ferror(stdout). */
#ifndef LAPSE_CMD_TOP_BATCH_H
#define LAPSE_CMD_TOP_BATCH_H

#include "top/runs.h"
#include "top/views.h"

/* Prints a frame each interval, until the program ends or `most_frames` are out. */
int batch_watch(struct watch *watch, const struct choices *choices, uint64_t interval_ns, uint64_t most_frames);

int batch_list(struct runs *runs);

#endif
