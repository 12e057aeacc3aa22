/* OpenMP scenarios that know nothing of lapse. A comment after a directive is the name by which tests find its line. */
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TEAM 3

static long long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Sleeps, so that a busy machine changes little, and returns how long that took. */
static long long work(int ms)
{
    long long begin_ns = now_ns();

    usleep((unsigned)ms * 1000);
    return now_ns() - begin_ns;
}

static void imbalance(void)
{
    long long slowest_ns = 0, work_ns = 0, regions_ns = 0;

    for (int run = 0; run < 3; run++) {
        long long took_ns[TEAM], begin_ns = now_ns();

#pragma omp parallel num_threads(TEAM) /* imbalance */
        took_ns[omp_get_thread_num()] = work(omp_get_thread_num() == 1 ? 100 : 10);
        regions_ns += now_ns() - begin_ns;
        slowest_ns += took_ns[1];
        work_ns += took_ns[0] + took_ns[1] + took_ns[2];
        work(100);
    }
    printf("%lld %lld %lld\n", slowest_ns, work_ns, regions_ns);
}

static void constructs(void)
{
    int sum = 0, left = 0, right = 0;

#pragma omp parallel for num_threads(TEAM) schedule(dynamic) /* dynamic */
    for (int index = 0; index < 100; index++) {
#pragma omp atomic
        sum += index;
    }
#pragma omp parallel for num_threads(TEAM) schedule(runtime) /* runtime */
    for (int index = 0; index < 100; index++) {
#pragma omp atomic
        sum += index;
    }
#pragma omp parallel sections num_threads(TEAM) /* sections */
    {
#pragma omp section
        left = 1;
#pragma omp section
        right = 2;
    }
#pragma omp parallel num_threads(TEAM) /* barriers */
    {
#pragma omp barrier
#pragma omp for schedule(guided)
        for (int index = 0; index < 100; index++) {
#pragma omp atomic
            sum += index;
        }
#pragma omp single
        left += 10;
#pragma omp atomic
        right += 10;
    }
    printf("%d %d %d\n", sum, left, right);
}

static void nested(void)
{
    int count = 0;

    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) /* outer */
    {
#pragma omp parallel num_threads(2) /* inner */
        {
#pragma omp parallel num_threads(2) /* too deep */
#pragma omp atomic
            count++;
#pragma omp atomic
            count++;
        }
#pragma omp atomic
        count++;
    }
#pragma omp parallel if (count < 0) /* serialised */
    {
#pragma omp barrier
        count++;
    }
    printf("%d\n", count);
}

/* The maker stays busy until both tasks have begun, so the others must take them up at the closing barrier. */
static void tasks(void)
{
    _Atomic long long tasks_ns = 0;
    _Atomic int begun = 0;

#pragma omp parallel num_threads(TEAM) /* tasks */
#pragma omp master
    {
        work(20);
        for (int task = 0; task < 2; task++) {
#pragma omp task
            {
                begun++;
                tasks_ns += work(100);
            }
        }
        while (begun < 2)
            work(1);
    }
    printf("%lld\n", (long long)tasks_ns);
}

/* Constructs whose data the runtime reads or writes itself. */
static void shared_data(void)
{
    long sum = 0, copies = 0;

#pragma omp parallel num_threads(TEAM) reduction(task, + : sum)
    {
        int chosen = 0;

#pragma omp single copyprivate(chosen)
        chosen = 7;
#pragma omp task in_reduction(+ : sum)
        sum += chosen;
#pragma omp single
#pragma omp taskloop grainsize(3)
        /* NOLINTNEXTLINE(clang-diagnostic-*): clang 14 warns of the conversions that it makes itself */
        for (int index = 0; index < 100; index++) {
#pragma omp atomic
            copies += index;
        }
    }
    printf("%ld %ld\n", sum, copies);
}

static void cancelled(void)
{
    int passed = 0;

    for (int run = 0; run < 20; run++) {
#pragma omp parallel num_threads(TEAM) /* cancelled */
        {
            if (omp_get_thread_num() == 1) {
#pragma omp cancel parallel
            }
#pragma omp barrier
#pragma omp atomic
            passed++;
        }
    }
    printf("%d\n", passed);
}

static void count_members(int threads)
{
    int count = 0;

#pragma omp parallel num_threads(threads) /* count */
#pragma omp atomic
    count++;
    printf("%d\n", count);
    fflush(stdout);
}

static void league(void)
{
    int count = 0;

#pragma omp teams num_teams(1) thread_limit(2)
#pragma omp parallel num_threads(2)
#pragma omp atomic
    count++;
    printf("%d\n", count > 0);
}

/* A team of one, since libgomp's threads do not survive a fork. */
static void forked(void)
{
    count_members(TEAM);
    if (fork() == 0)
        count_members(1);
    else
        wait(NULL);
}

static void killed(void)
{
    count_members(TEAM);
    raise(SIGKILL);
}

static void exits(void)
{
    int status = 3 + (work(0) < 0);

#pragma omp parallel num_threads(TEAM)
    if (omp_get_thread_num() == 0 && work(20) > 0)
        exit(status);
}

/* clang jumps to the runtime here, so the return address is in the caller. */
__attribute__((noinline)) static void ends_in_region(void)
{
#pragma omp parallel num_threads(TEAM)
    work(1);
}

static void tail_call(void)
{
    ends_in_region();
    puts("1");
}

/* LLVM's runtime gives this to a team of its own, whose workers live in their closing barrier. */
static void helper_task(void)
{
    int value = 0;

#pragma omp target nowait map(tofrom : value)
    value = 5;
#pragma omp taskwait
    printf("%d\n", value);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"imbalance", imbalance}, {"constructs", constructs},   {"nested", nested},
                     {"tasks", tasks},         {"shared_data", shared_data}, {"cancelled", cancelled},
                     {"league", league},       {"forked", forked},           {"killed", killed},
                     {"exits", exits},         {"tail_call", tail_call},     {"helper_task", helper_task}};

    for (size_t index = 0; count == 2 && index < sizeof scenarios / sizeof *scenarios; index++)
        if (strcmp(arguments[1], scenarios[index].name) == 0)
            scenarios[index].run();
    return 0;
}
