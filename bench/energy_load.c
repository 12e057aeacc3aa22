/* Programs for the energy benchmark.
 *
 *   energy_load THREADS SITES   each thread runs every site, a hundred times a second, until standard input ends
 *   energy_load wave MS COUNT   the spans "low" and "high" take turns, in step with the stand-in GPU's power */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <lapse/lapse.h>

#define MOST_SITES 1000

static lapse_site *sites[MOST_SITES];
static long site_count;

static void sleep_ns(uint64_t ns)
{
    nanosleep(&(struct timespec){.tv_sec = (time_t)(ns / 1000000000), .tv_nsec = (long)(ns % 1000000000)}, NULL);
}

static void *run_sites(void *unused)
{
    for (;; sleep_ns(10000000)) {
        for (long site = 0; site < site_count; site++) {
            lapse_begin(sites[site]);
            lapse_end();
        }
    }
    return unused;
}

static void follow_wave(uint64_t half_ns, long count)
{
    sleep_ns(half_ns - lapse_now_ns() % half_ns);
    for (; count > 0; count--) {
        uint64_t stretch = (lapse_now_ns() + half_ns / 100) / half_ns;

        lapse_push(stretch % 2 ? "high" : "low");
        sleep_ns((stretch + 1) * half_ns - lapse_now_ns());
        lapse_pop();
    }
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "wave") == 0) {
        follow_wave(strtoull(argv[2], NULL, 10) * 1000000, strtol(argv[3], NULL, 10));
        return 0;
    }
    site_count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (site_count < 1 || site_count > MOST_SITES)
        return 2;
    for (long site = 0; site < site_count; site++) {
        char name[32];

        snprintf(name, sizeof name, "site %ld", site);
        sites[site] = lapse_site_get(name, NULL);
    }
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
        pthread_create(&(pthread_t){0}, NULL, run_sites, NULL);
    return getchar() != EOF;
}
