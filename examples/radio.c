/* A radio's loop: a slot every 500 us, with two workers and a rare stall.
 * Try: lapse run -- ./radio, then: lapse report --misses radio.lapse. The argument is the number of slots. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include <lapse/lapse.h>

#define SLOT_NS 500000
#define WORKERS 2
#define STALL_EVERY 1500

static struct {
    sem_t wanted, done;
    const lapse_path *context;
} jobs;

static uint64_t cpu_time_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Stands for signal processing. */
static void compute(uint64_t ns)
{
    for (uint64_t start_ns = cpu_time_ns(); cpu_time_ns() - start_ns < ns;)
        continue;
}

static void *work(void *name)
{
    lapse_thread_name(name);
    while (sem_wait(&jobs.wanted) == 0 && jobs.context) {
        {
            LAPSE_UNDER(jobs.context);
            LAPSE_SCOPE("fft", .kind = LAPSE_COMPUTE);
            compute(30000);
        }
        sem_post(&jobs.done);
    }
    return NULL;
}

static void demodulate(void)
{
    LAPSE_SCOPE("demodulate");

    jobs.context = lapse_context();
    for (int worker = 0; worker < WORKERS; worker++)
        sem_post(&jobs.wanted);

    LAPSE_SCOPE("wait for workers", .kind = LAPSE_WAIT);

    for (int worker = 0; worker < WORKERS; worker++)
        sem_wait(&jobs.done);
}

static void decode(uint64_t slot)
{
    LAPSE_SCOPE("decode", .kind = LAPSE_COMPUTE);
    LAPSE_BEGIN("descramble");
    compute(15000);
    LAPSE_NEXT("ldpc");
    compute(slot % STALL_EVERY == STALL_EVERY - 1 ? 3000000 : 40000);
    LAPSE_END();
}

static void run_slot(uint64_t slot)
{
    LAPSE_SCOPE("slot", .deadline_ns = SLOT_NS);

    lapse_tag(slot);
    demodulate();
    decode(slot);
    LAPSE_SCOPE("transmit", .kind = LAPSE_IO);
    compute(10000);
}

int main(int argc, char **argv)
{
    static char *const names[WORKERS] = {"worker 1", "worker 2"};
    uint64_t slots = argc > 1 ? strtoull(argv[1], NULL, 10) : 4000;
    pthread_t workers[WORKERS];
    struct timespec due;

    sem_init(&jobs.wanted, 0, 0);
    sem_init(&jobs.done, 0, 0);
    for (int worker = 0; worker < WORKERS; worker++)
        pthread_create(&workers[worker], NULL, work, names[worker]);
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (uint64_t slot = 0; slot < slots; slot++) {
        due.tv_sec += (due.tv_nsec + SLOT_NS) / 1000000000;
        due.tv_nsec = (due.tv_nsec + SLOT_NS) % 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        run_slot(slot);
    }
    jobs.context = NULL;
    for (int worker = 0; worker < WORKERS; worker++)
        sem_post(&jobs.wanted);
    for (int worker = 0; worker < WORKERS; worker++)
        pthread_join(workers[worker], NULL);
    return 0;
}
