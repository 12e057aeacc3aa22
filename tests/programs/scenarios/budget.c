#include <sys/time.h>
#include <sys/wait.h>

#include "scenario.h"

#define TINY_SPANS 2000000

static void work(void)
{
    for (volatile int step = 0; step < 20; step++)
        continue;
}

static void run_tiny_spans(void (*inside)(long run))
{
    LAPSE_SCOPE("main");
    for (long run = 0; run < TINY_SPANS; run++) {
        LAPSE_SCOPE("tiny");
        work();
        if (inside)
            inside(run);
    }
}

SCENARIO(tiny_spans)
{
    run_tiny_spans(NULL);
}

/* Nearly every run is skipped by then, so nearly every child starts in one. */
static void fork_near_the_end(long run)
{
    if (run < TINY_SPANS / 2 || run % (TINY_SPANS / 20) != 0)
        return;

    int status = 1;
    pid_t child = fork();

    if (child == 0) {
        run_spans("in child", 3);
        exit(0);
    }
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "child");
}

SCENARIO(forks_in_tiny_spans)
{
    run_tiny_spans(fork_near_the_end);
}

static volatile sig_atomic_t handled;

static void on_alarm(int signal)
{
    (void)signal;
    LAPSE_SCOPE("handler");
    handled++;
}

static void start_alarms_halfway(long run)
{
    if (run == TINY_SPANS / 2)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
}

/* Prints how many spans the handler ran. */
SCENARIO(signals_in_tiny_spans)
{
    on_alarm(0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    run_tiny_spans(start_alarms_halfway);
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", (int)handled);
}

static void wait_in_the_last(long run)
{
    if (run == TINY_SPANS - 1)
        wait_for_test();
}

SCENARIO(waits_in_a_tiny_span)
{
    run_tiny_spans(wait_in_the_last);
}
