/* The resident memory that each further thread costs, with 100 sites whose durations spread over many octaves. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include <lapse/lapse.h>

#define THREADS 16
#define SITES 100
#define OCTAVES 19

static pthread_barrier_t barrier;
static lapse_site *sites[SITES];

static double resident_mib(void)
{
    char line[256];
    double kib = 0;
    FILE *status = fopen("/proc/self/smaps_rollup", "r");

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "Rss:", 4) == 0)
            kib = strtod(line + 4, NULL);
    if (status)
        fclose(status);
    return kib / 1024;
}

static void meet(void)
{
    pthread_barrier_wait(&barrier);
}

/* Spans with given durations take the same memory as timed ones, and reach every octave without the wait. */
static void record(int repeats)
{
    for (int repeat = 0; repeat < repeats; repeat++)
        for (int site = 0; site < SITES; site++)
            for (int octave = 0; octave < OCTAVES; octave++)
                lapse_span_add(NULL, sites[site], 0, (UINT64_C(32) << octave) + (uint64_t)repeat % 32, 0);
}

static void *work(void *unused)
{
    meet();
    meet();
    record(1);
    meet();
    meet();
    record(1000);
    meet();
    meet();
    return unused;
}

static double measure_between_steps(void)
{
    meet();

    double mib = resident_mib();

    meet();
    return mib;
}

int main(void)
{
    pthread_t threads[THREADS];

    if (lapse_start(NULL) != 0)
        return 1;
    for (int site = 0; site < SITES; site++) {
        char name[32];

        snprintf(name, sizeof name, "site %d", site);
        sites[site] = lapse_site_get(name, NULL);
    }
    record(1);
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int thread = 0; thread < THREADS; thread++)
        pthread_create(&threads[thread], NULL, work, NULL);

    double idle = measure_between_steps(), early = measure_between_steps(), late = measure_between_steps();

    printf("memory for a thread with %d sites of %d octaves: %.2f MiB, and %.2f MiB after 1,000 times the spans "
           "(target: about 2 MiB)\n",
           SITES, OCTAVES, (early - idle) / THREADS, (late - idle) / THREADS);
    for (int thread = 0; thread < THREADS; thread++)
        pthread_join(threads[thread], NULL);
    return 0;
}
