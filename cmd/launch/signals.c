#include "launch/signals.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/clock.h"

/* A batch system signals the processes of a job one by one, so the witness allows a moment for its turn. */
#define WITNESS_WAIT_NS (5 * NS_PER_MS)
#define WITNESS_NAME "signal-witness"

int signals_take(struct signals *signals)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGUSR1, SIGUSR2,
                                  SIGTERM, SIGALRM, SIGWINCH, SIGXCPU, SIGCHLD};

    *signals = (struct signals){.witness_fd = -1};
    sigemptyset(&signals->taken);
    for (size_t index = 0; index < COUNT_OF(numbers); index++)
        sigaddset(&signals->taken, numbers[index]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&signals->taken, number);
    sigprocmask(SIG_BLOCK, &signals->taken, &signals->mask_before);
    /* Were it ignored, the kernel would discard the program's exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->child_action_before);
    signals->fd = signalfd(-1, &signals->taken, SFD_CLOEXEC | SFD_NONBLOCK);
    return signals->fd < 0 ? -errno : 0;
}

void signals_restore(const struct signals *signals)
{
    sigaction(SIGCHLD, &signals->child_action_before, NULL);
    sigprocmask(SIG_SETMASK, &signals->mask_before, NULL);
}

/* `pkill lapse` or `pkill -f PROGRAM` must not hit the witness too, or it would look like a signal to the group. */
static void take_own_name(char *const *arguments)
{
    char *start = program_invocation_name, *end = start;

    for (; *arguments; arguments++)
        end = GREATER(end, *arguments + strlen(*arguments));
    memset(start, 0, (size_t)(end - start));
    snprintf(start, (size_t)(end - start), "%s", WITNESS_NAME);
    prctl(PR_SET_NAME, WITNESS_NAME);
}

static _Noreturn void bear_witness(int fd)
{
    for (int number; recv(fd, &number, sizeof number, 0) == sizeof number;) {
        sigset_t asked;

        sigemptyset(&asked);
        sigaddset(&asked, number);

        bool received = sigtimedwait(&asked, NULL, &(struct timespec){.tv_nsec = WITNESS_WAIT_NS}) == number;

        send(fd, &received, sizeof received, MSG_NOSIGNAL);
    }
    _exit(0);
}

void signals_start_witness(struct signals *signals, char *const *arguments, int listener)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    signals->witness = fork();
    if (signals->witness == 0) {
        int unneeded[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, ends[0], listener};

        for (size_t index = 0; index < COUNT_OF(unneeded); index++)
            close(unneeded[index]);
        take_own_name(arguments);
        bear_witness(ends[1]);
    }
    close(ends[1]);
    signals->witness_fd = ends[0];
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 2}, sizeof(struct timeval));
}

static bool went_to_group(const struct signals *signals, const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    bool received;

    if (send(signals->witness_fd, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
        recv(signals->witness_fd, &received, sizeof received, 0) == sizeof received)
        return received;
    return signal->ssi_code == SI_KERNEL && number != SIGHUP;
}

void signals_forward(const struct signals *signals, pid_t program)
{
    struct signalfd_siginfo signal;

    while (read(signals->fd, &signal, sizeof signal) == sizeof signal) {
        if (signal.ssi_signo == SIGCHLD)
            continue;

        bool has_it = went_to_group(signals, &signal) && getpgid(program) == getpgrp();

        if (!has_it && (pid_t)signal.ssi_pid != program)
            kill(program, (int)signal.ssi_signo);
    }
}

void signals_release(struct signals *signals)
{
    struct signalfd_siginfo late;

    close(signals->witness_fd);
    if (signals->witness > 0) {
        kill(signals->witness, SIGKILL);
        waitpid(signals->witness, NULL, 0);
    }
    while (read(signals->fd, &late, sizeof late) == sizeof late)
        continue; /* they were for the program, which is gone */
    close(signals->fd);
    sigprocmask(SIG_SETMASK, &signals->mask_before, NULL);
}
