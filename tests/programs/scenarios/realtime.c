/* Programs for deadlines, traces, steering and real-time mode. */
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "scenario.h"

/* Each line of input runs ten frames, and is answered. */
SCENARIO(frames_on_demand)
{
    LAPSE_SCOPE("main");

    wait_for_test();
    while (!feof(stdin)) {
        for (int frame = 0; frame < 10; frame++) {
            LAPSE_SCOPE("frame");
            run_spans("fft", 2);
        }
        puts("ran");
        fflush(stdout);
        getchar();
    }
}

static void *run_nested(void *frames)
{
    lapse_thread_name("worker");
    for (long frame = 0; frame < *(long *)frames; frame++) {
        LAPSE_SCOPE("frame");
        lapse_tag((uint64_t)frame);
        LAPSE_BEGIN("read");
        run_spans("parse \"é\"", 2);
        LAPSE_NEXT("write");
        LAPSE_END();
    }
    return NULL;
}

/* Five spans a frame on each of two threads, overlapping async spans, a mark and a gauge. */
SCENARIO(nested_frames)
{
    long frames = number(arguments[0]);
    lapse_site *request = lapse_site_get("request", NULL);
    lapse_async first = lapse_async_begin(request), second = lapse_async_begin(request);
    pthread_t worker = start_thread(run_nested, &frames);

    run_nested(&frames);
    lapse_thread_name("main");
    pthread_join(worker, NULL);
    lapse_async_end(&first, 0);
    lapse_async_end(&second, 0);
    lapse_mark("done");
    for (int index = 0; index < 100; index++)
        lapse_gauge("level", index, "m");
    if (arguments[1])
        wait_for_test();
}

SCENARIO(flood)
{
    for (long index = 0; index < number(arguments[0]); index++) {
        LAPSE_SCOPE("step");
        if (index % 20000 == 0)
            usleep(1000);
    }
}

SCENARIO(pauses_and_forks)
{
    lapse_pause();
    lapse_switch("hidden", 0);
    if (fork() == 0) {
        run_spans("while paused", 1);
        lapse_resume();
        run_spans("hidden", 1);
        run_spans("in child", 1);
        exit(0);
    }
    wait(NULL);
    run_spans("while paused", 1);
}

static uint64_t cpu_time_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void compute(uint64_t ns)
{
    for (uint64_t start_ns = cpu_time_ns(); cpu_time_ns() - start_ns < ns;)
        continue;
}

static atomic_int rival_may_go;

static void *hog_the_core(void *unused)
{
    while (!rival_may_go)
        sched_yield();
    compute(400000000);
    rival_may_go = 0;
    return unused;
}

/* A slot of 100 ms that is late once, in the way named. */
SCENARIO(late_slot)
{
    cpu_set_t core;

    CPU_ZERO(&core);
    CPU_SET((size_t)sched_getcpu(), &core);
    sched_setaffinity(0, sizeof core, &core);
    for (uint64_t slot = 0; slot < 21; slot++) {
        bool preempted = slot == 20 && strcmp(arguments[0], "preempted") == 0;

        if (preempted)
            pthread_detach(start_thread(hog_the_core, NULL));
        LAPSE_SCOPE("slot", .deadline_ns = 100000000);
        lapse_tag(slot);
        run_spans("receive", 1);
        LAPSE_SCOPE("decode");
        if (slot == 20 && strcmp(arguments[0], "working") == 0)
            compute(300000000);
        if (slot == 20 && strcmp(arguments[0], "sleeping") == 0)
            usleep(300000);
        for (rival_may_go = preempted; rival_may_go;)
            sched_yield();
    }
}

static long faults_so_far(void)
{
    struct rusage usage;

    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static void do_everything_anew(void)
{
    for (int index = 0; index < 300000; index++) {
        char name[16] = "site ";

        name[5] = (char)('a' + index % 26);
        name[6] = (char)('a' + index / 26 % 20);
        LAPSE_SCOPE("slot", .deadline_ns = 200);
        lapse_tag((uint64_t)index);
        lapse_push(name);
        lapse_gauge("load", index, NULL);
        lapse_pop();
    }
}

static __attribute__((noinline)) void touch_stack(void)
{
    volatile char stack[1 << 17];

    for (size_t at = 0; at < sizeof stack; at += 512)
        stack[at] = 0;
}

static void *count_faults(void *locked)
{
    if (locked && pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 10}) != 0) {
        puts("not allowed");
        return NULL;
    }
    touch_stack();

    long before = faults_so_far();

    do_everything_anew();
    printf("%ld\n", faults_so_far() - before);
    return NULL;
}

/* Prints the page faults of a new thread's spans, from its first. */
SCENARIO(faults_in_spans)
{
    if (arguments[0] && mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
        puts("not allowed");
    else
        pthread_join(start_thread(count_faults, arguments[0]), NULL);
}

/* Keeps its first span on a pinned real-time thread, which is what starts the helper. */
SCENARIO(keeps_in_real_time)
{
    cpu_set_t core;

    CPU_ZERO(&core);
    CPU_SET((size_t)sched_getcpu(), &core);
    sched_setaffinity(0, sizeof core, &core);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 10});
    {
        LAPSE_SCOPE("slot", .flags = LAPSE_KEEP);
    }
    wait_for_test();
}

static void *outlive_main(void *unused)
{
    usleep(20000);
    run_spans("late", 3);
    printf("unflushed");
    return unused;
}

SCENARIO(main_exits_first)
{
    run_spans("early", 2);
    pthread_detach(start_thread(outlive_main, NULL));
    pthread_exit(NULL);
}

static void *be_member(void *team)
{
    static atomic_uint members;
    uint32_t member = members++;

    for (uint64_t run = 0; run < 100; run++) {
        lapse_team_span span = lapse_team_begin(team, member, run, lapse_site_get("sweep", NULL));

        if (member == 2)
            usleep(3000);
        lapse_team_end(&span, NULL);
    }
    return NULL;
}

/* Member 2 of 3 is slow. The team is never freed. */
SCENARIO(uneven_team)
{
    lapse_team *team = lapse_team_new(3);
    pthread_t threads[3];

    lapse_phase("set up");
    run_spans("read", 2);
    lapse_phase("solve");
    for (int index = 0; index < 3; index++)
        threads[index] = start_thread(be_member, team);
    for (int index = 0; index < 3; index++)
        pthread_join(threads[index], NULL);
    if (arguments[0])
        wait_for_test();
}

/* As a rank: works for the given milliseconds of 400, and waits for the rest. Prints how long it really worked. */
SCENARIO(works_then_waits)
{
    uint64_t start_ns = lapse_now_ns();

    LAPSE_BEGIN("solve");
    usleep((useconds_t)number(arguments[0]) * 1000);
    printf("%llu\n", (unsigned long long)(lapse_now_ns() - start_ns));
    LAPSE_NEXT("barrier", .kind = LAPSE_WAIT);
    usleep((useconds_t)(400 - number(arguments[0])) * 1000);
    LAPSE_END();
    run_spans(arguments[1], 1);
}
