/* Gives each of several runs the same standard input.
 *
 * A file is rewound. What comes through a pipe is kept and played again, and is read only as a run has room for it,
 * since a pipe may never end. Anything else, such as a terminal, is left as it is. */
#ifndef LAPSE_CMD_REPEAT_INPUT_H
#define LAPSE_CMD_REPEAT_INPUT_H

#include <poll.h>
#include <sys/types.h>

#include "os/compiler.h"

struct replay {
    off_t start; /* of a file, or negative */
    int spool;   /* or negative unless the input is a pipe */
    off_t kept, played;
    bool ended;
    int ends[2]; /* of the present run's pipe; negative once closed */
};

/* Those that return int return 0 or -errno. */
int replay_open(struct replay *replay);
void replay_close(struct replay *replay);

/* Before the fork; after it, in the child and in the parent; and after the run. */
int replay_begin(struct replay *replay);
void replay_enter(struct replay *replay);
void replay_hand_over(struct replay *replay);
void replay_end(struct replay *replay);

/* What to wait for before replay_step(). Its `fd` is negative if there is nothing to do. */
struct pollfd replay_awaited(const struct replay *replay);
int replay_step(struct replay *replay);

#endif
