/* The program to be profiled: what sort of file it is, and starting it. */
#ifndef LAPSE_CMD_PROGRAM_H
#define LAPSE_CMD_PROGRAM_H

#include <sys/types.h>

#include "launch/signals.h"

/* Why nothing can be loaded into the program, as a sentence; NULL if nothing stands in the way. */
const char *program_obstacle(const char *name);

/* What else the user should know about the program, as a sentence; NULL if nothing. It may read much of the file. */
const char *program_remark(const char *name);

/* Starts it with the signal state that this command was given. Returns its process id, or -errno. */
pid_t program_start(char *const *arguments, const struct signals *signals);

/* Ends this command as the program ended, by the same signal if it was one. */
int program_mirror_ending(int wait_status);

#endif
