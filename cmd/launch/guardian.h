/* When a rank fails, mpirun may end the others with SIGKILL to their process groups, launchers included. The guardian
 * of a rank waits outside the group, and then saves what the launcher could not. */
#ifndef LAPSE_CMD_GUARDIAN_H
#define LAPSE_CMD_GUARDIAN_H

#include <stdint.h>
#include <sys/types.h>

/* Call it with the signals taken. Returns the guardian's process id, or -1. */
pid_t guardian_start(const char *root, uint64_t run_id);

/* Does nothing unless `guardian` is above 0. */
void guardian_dismiss(pid_t guardian);

#endif
