/* Programs that end badly, or are signalled. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "scenario.h"

static pthread_barrier_t arrived;

static void *get_stuck(void *unused)
{
    lapse_thread_name("stuck worker");
    LAPSE_SCOPE("task");
    LAPSE_SCOPE("lock");
    pthread_barrier_wait(&arrived);
    for (;;)
        pause();
    return unused;
}

SCENARIO(dies)
{
    pthread_barrier_init(&arrived, NULL, 2);
    start_thread(get_stuck, NULL);
    pthread_barrier_wait(&arrived);

    LAPSE_SCOPE("main");
    run_spans("step", 1000);
    LAPSE_SCOPE("doomed");
    signal(SIGSEGV, SIG_DFL); /* a sanitizer has a handler */
    if (strcmp(arguments[0], "segfault") == 0)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    if (strcmp(arguments[0], "abort") == 0)
        abort();
    if (strcmp(arguments[0], "_exit") == 0)
        _exit(7);
    raise(SIGKILL);
}

/* Runs spans until it is killed, and keeps their number in a file. */
SCENARIO(counts_until_killed)
{
    int fd = open(arguments[0], O_RDWR | O_CREAT | O_TRUNC, 0600);

    require(ftruncate(fd, sizeof(uint64_t)) == 0, "ftruncate");

    volatile uint64_t *finished = mmap(NULL, sizeof *finished, PROT_WRITE, MAP_SHARED, fd, 0);

    run_spans("warm", 1);
    wait_for_test();
    for (;; ++*finished) {
        LAPSE_SCOPE("step");
    }
}

/* Prints each signal that comes, until SIGTERM. */
SCENARIO(reports_signals)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    run_spans("step", 10);
    wait_for_test();
    for (int signal = 0; signal != SIGTERM && sigwait(&all, &signal) == 0;) {
        printf("%d\n", signal);
        fflush(stdout);
    }
}

static volatile sig_atomic_t handled;

static void handle_with_span(int signal)
{
    LAPSE_SCOPE("handler");
    (void)signal;
    handled++;
}

SCENARIO(spans_in_handlers)
{
    const struct timeval interval = {.tv_usec = 200};
    sigset_t alarm;
    long steps = 0;

    LAPSE_SCOPE("main");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle_with_span}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
    for (; handled < 2000; steps++) {
        LAPSE_SCOPE("step");
    }
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm, NULL);
    printf("%ld %d\n", steps, (int)handled);
}
