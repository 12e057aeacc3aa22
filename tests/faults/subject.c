/* The program that the faults are aimed at: fault_subject MODE [NUMBERS]. Each mode prints "done" and exits with 3. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <lapse/lapse.h>

#include "board.h"

#define STATUS 3
#define BROKEN 99
#define BURST_SPANS 4000
#define TOUR_NAMES 150
#define FRAME_BYTES 256

static long numbers[2];

static void require(bool condition)
{
    if (!condition)
        _exit(BROKEN);
}

static void say(const char *text)
{
    ssize_t ignored = write(STDOUT_FILENO, text, strlen(text));

    (void)ignored;
}

static pthread_t start_thread(void *(*run)(void *), void *argument, size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_t thread;

    refusals_suspended = true;
    pthread_attr_init(&attributes);
    if (stack_bytes)
        pthread_attr_setstacksize(&attributes, stack_bytes);
    require(pthread_create(&thread, &attributes, run, argument) == 0);
    pthread_attr_destroy(&attributes);
    refusals_suspended = false;
    return thread;
}

static void run_steps(int worker, long count)
{
    static const char *const names[MOST_WORKERS] = {"step 0", "step 1", "step 2", "step 3"};

    for (long index = 0; index < count; index++) {
        lapse_push(names[worker]);
        lapse_pop();
        board->finished[worker]++;
    }
}

static bool awaits_drain(void)
{
    return board->aimed_stage == DRAINING && board->entries < board->aimed_entry;
}

static void *work(void *place)
{
    int worker = *(int *)place;

    LAPSE_SCOPE("work");
    run_steps(worker, 1);
    if (worker == 0)
        stage_enter(IN_SPANS);
    for (long burst = 0; burst < numbers[1]; burst++)
        run_steps(worker, BURST_SPANS);
    while (awaits_drain()) {
        run_steps(worker, BURST_SPANS);
        usleep(8000);
    }
    return NULL;
}

/* So many threads run so many bursts of spans, and more until the drain that is aimed at has begun. */
static void steps(void)
{
    static int workers[MOST_WORKERS] = {0, 1, 2, 3};
    pthread_t threads[MOST_WORKERS];
    long count = numbers[0];

    require(count <= MOST_WORKERS);
    for (long index = 1; index < count; index++)
        threads[index] = start_thread(work, &workers[index], 0);
    work(&workers[0]);
    for (long index = 1; index < count; index++)
        pthread_join(threads[index], NULL);
}

static void *work_briefly(void *unused)
{
    LAPSE_SCOPE("work");
    run_steps(0, 20);
    return unused;
}

/* So many short threads, and then so many more, among which the kill is to come. */
static void churns(void)
{
    for (long index = 0; index < numbers[0] + numbers[1]; index++) {
        if (index == numbers[0])
            stage_enter(IN_SPANS);
        pthread_join(start_thread(work_briefly, NULL, 0), NULL);
    }
}

static void wait_for_test(void)
{
    char line[32];

    snprintf(line, sizeof line, "ready %d\n", (int)getpid());
    say(line);
    while (read(STDIN_FILENO, line, 1) < 0 && errno == EINTR)
        continue;
}

/* So many spans before a wait for the test, and so many after. */
static void waits(void)
{
    LAPSE_SCOPE("work");
    run_steps(0, numbers[0]);
    wait_for_test();
    run_steps(0, numbers[1]);
}

static void *visit_on_thread(void *unused)
{
    LAPSE_BEGIN("thread");
    run_steps(1, 10);
    LAPSE_END();
    return unused;
}

/* A little of all that takes memory. No call may change errno, whatever fails inside it. */
static void tour(void)
{
    LAPSE_SCOPE("tour");
    errno = EDOM;
    for (int index = 0; index < TOUR_NAMES; index++) {
        char name[32];

        snprintf(name, sizeof name, "name %d", index);
        lapse_push(name);
        lapse_pop();
    }
    lapse_async request = lapse_async_begin(lapse_site_get("request", NULL));

    lapse_phase("phase");
    lapse_mark("mark");
    lapse_gauge("gauge", 1, NULL);
    lapse_label("label", "value");
    lapse_trigger("trigger");
    run_steps(0, 10000);
    lapse_async_end(&request, 1);
    require(errno == EDOM);
    /* For a drain, unless that is what fails. */
    for (int step = 0; step < 40 && board->aimed_stage == DRAINING && board->entries == 0; step++)
        usleep(2000);
    pthread_join(start_thread(visit_on_thread, NULL, 0), NULL);

    int status;

    refusals_suspended = true;

    pid_t child = fork();

    refusals_suspended = false;
    if (child == 0) {
        run_steps(2, 10);
        _exit(0);
    }
    require(waitpid(child, &status, 0) == child && status == 0);
}

/* So many children, all alive at once. */
static void crowd(void)
{
    int arrived[2], leave[2];
    char byte = 0;

    LAPSE_SCOPE("work");
    require(pipe(arrived) == 0 && pipe(leave) == 0);
    for (long index = 0; index < numbers[0]; index++) {
        if (fork() == 0) {
            close(leave[1]);
            run_steps(0, 1);
            _exit(write(arrived[1], &byte, 1) != 1 || read(leave[0], &byte, 1) != 0);
        }
        require(read(arrived[0], &byte, 1) == 1);
    }
    close(leave[1]);
    for (int status; wait(&status) > 0;)
        require(status == 0);
}

/* Uses up its descriptors after so many spans, and runs so many more. */
static void hoards(void)
{
    run_steps(0, numbers[0]);
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
    run_steps(0, numbers[1]);
}

static void *print_forever(void *unused)
{
    for (;;) {
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            require(write(fd, "stray", 5) < 0 && errno == EBADF);
        board->finished[1]++;
    }
    return unused;
}

/* A thread writes to the closed standard streams, and must fail each time, while lapse starts and saves. */
static void babbles(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    start_thread(print_forever, NULL, 0);
    while (board->finished[1] == 0)
        usleep(100);
    run_steps(0, numbers[0]);
}

static void descend(long levels)
{
    LAPSE_SCOPE("descend");
    if (levels > 1)
        descend(levels - 1);
}

static void *recurse_on_thread(void *unused)
{
    descend(numbers[0]);
    run_steps(0, 1);
    return unused;
}

static void recurses(void)
{
    pthread_join(start_thread(recurse_on_thread, NULL, ((size_t)1 << 20) + (size_t)numbers[0] * FRAME_BYTES), NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"steps", steps},     {"waits", waits},       {"tour", tour},     {"crowd", crowd}, {"hoards", hoards},
                 {"babbles", babbles}, {"recurses", recurses}, {"churns", churns}, {NULL, NULL}};
    size_t mode = 0;

    require(argc >= 2 && argc <= 4);
    for (int index = 2; index < argc; index++)
        numbers[index - 2] = strtol(argv[index], NULL, 10);
    while (modes[mode].name && strcmp(modes[mode].name, argv[1]) != 0)
        mode++;
    if (!modes[mode].run)
        return BROKEN;
    modes[mode].run();
    say("done\n");
    stage_enter(SEALING);
    return STATUS;
}
