/* Passing signals on to the program, each exactly once.
 *
 * The program stays in our process group, so that the terminal and job control treat it as they would without us.
 * A signal to the whole group reaches it directly and must not be sent again, but nothing in a signal says how it was
 * addressed. So a witness process sits in the group too: what it also received went to the group. */
#ifndef LAPSE_CMD_SIGNALS_H
#define LAPSE_CMD_SIGNALS_H

#include <signal.h>
#include <sys/types.h>

struct signals {
    int fd; /* readable when a signal has come, SIGCHLD included */
    int witness_fd;
    pid_t witness;
    sigset_t taken, mask_before;
    struct sigaction child_action_before;
};

/* Blocks the signals that would end this command, and takes them through `fd`. Returns 0 or -errno. */
int signals_take(struct signals *signals);

/* In the child, before exec: puts back what this command was started with. */
void signals_restore(const struct signals *signals);

/* `listener` is closed in the witness, which must not pass for a launcher.
 * Without a witness, only what the terminal sent is known to have gone to the group. */
void signals_start_witness(struct signals *signals, char *const *arguments, int listener);

void signals_forward(const struct signals *signals, pid_t program);

/* Once the profile is safe: lets new signals end this command again. */
void signals_release(struct signals *signals);

#endif
