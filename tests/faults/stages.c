/* Tells from a process's calls to libc which stage it is in, and sends a signal at a given moment of one. */
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "board.h"

#define NS_PER_S 1000000000

/* The launcher neither blocks nor forwards this one. */
#define RELAY_SIGNAL SIGVTALRM

static void strike_others(int unused)
{
    int64_t furthest = board->stage[PROGRAM] > board->stage[COMMAND] ? board->stage[PROGRAM] : board->stage[COMMAND];

    (void)unused;
    board->struck_stage = board->draining[COMMAND] ? DRAINING : furthest;
    if (board->victim == BOTH)
        kill(0, (int)board->signal); /* the trial has a process group of its own */
    else if (board->pid[board->victim] > 0)
        kill((pid_t)board->pid[board->victim], (int)board->signal);
}

/* The kernel sends the signal, so it comes at any instruction, or in the middle of a system call. */
static void arm(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = (int)board->signal};
    struct itimerspec moment = {.it_value = {board->delay_ns / NS_PER_S, board->delay_ns % NS_PER_S}};
    timer_t timer;

    if (board->victim != own_role) {
        event.sigev_signo = RELAY_SIGNAL;
        sigaction(RELAY_SIGNAL, &(struct sigaction){.sa_handler = strike_others, .sa_flags = SA_RESTART}, NULL);
    }
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &moment, NULL) != 0)
        abort();
}

void stage_enter(enum stage stage)
{
    if (own_role == NOBODY)
        return;
    /* Without a launcher, a thread drains while the others are in spans. */
    if (stage == DRAINING)
        board->draining[own_role] = true;
    else
        board->stage[own_role] = stage;
    if (board->aimed_role == own_role && board->aimed_stage == stage && ++board->entries == board->aimed_entry)
        arm();
}

int statvfs(const char *restrict file, struct statvfs *restrict buf)
{
    if (!board->draining[own_role])
        stage_enter(DRAINING);
    return REAL(statvfs)(file, buf);
}

int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    if (own_role == COMMAND && timeout != 0 && board->stage[COMMAND] <= WAITING) {
        board->draining[COMMAND] = false;
        stage_enter(WAITING);
    }
    return REAL(poll)(fds, nfds, timeout);
}

/* The thread that drains sleeps through this. */
long syscall(long sysno, ...)
{
    long words[6];
    va_list arguments;

    va_start(arguments, sysno);
    for (int index = 0; index < 6; index++)
        words[index] = va_arg(arguments, long);
    va_end(arguments);
    if (sysno == SYS_futex && own_role == PROGRAM && gettid() != getpid())
        board->draining[PROGRAM] = false;
    return REAL(syscall)(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}

pid_t wait4(pid_t pid, int *stat_loc, int options, struct rusage *usage)
{
    pid_t ended = REAL(wait4)(pid, stat_loc, options, usage);

    if (ended > 0)
        stage_enter(SEALING);
    return ended;
}

static void stop_if_asked(_Atomic int64_t *asked)
{
    if (own_role == COMMAND && atomic_exchange(asked, false))
        raise(SIGSTOP);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    stop_if_asked(&board->stops_before_write);
    return REAL(write)(fd, buf, n);
}

int rename(const char *old, const char *new)
{
    stop_if_asked(&board->stops_before_rename);
    return REAL(rename)(old, new);
}

int flock(int fd, int operation)
{
    if (own_role == COMMAND && board->aimed_stage == READING)
        stage_enter(READING);
    return REAL(flock)(fd, operation);
}
