/* export_subject paths|spans|processes COUNT: a program whose profile has so many of them. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <lapse/lapse.h>

#define BRANCHES 64L
#define SPANS_BETWEEN_RESTS 20000

static lapse_site *sites[BRANCHES];

static void run_paths(long count)
{
    for (long path = 0; path < count; path++) {
        lapse_begin(sites[path / BRANCHES / BRANCHES % BRANCHES]);
        lapse_begin(sites[path / BRANCHES % BRANCHES]);
        lapse_begin(sites[path % BRANCHES]);
        for (int depth = 0; depth < 3; depth++)
            lapse_end();
    }
}

/* It rests, so that the drain keeps up and all are kept. */
static void run_spans(long count)
{
    for (long span = 0; span < count; span += 4) {
        lapse_begin(sites[0]);
        lapse_tag((uint64_t)span);
        lapse_begin(sites[1]);
        lapse_next(sites[2]);
        lapse_next(sites[3]);
        lapse_end();
        lapse_end();
        if (span % SPANS_BETWEEN_RESTS == 0)
            usleep(2000);
    }
}

static void run_processes(long count)
{
    for (long process = 0; process < count; process++) {
        if (fork() == 0) {
            run_paths(2 * BRANCHES);
            exit(0);
        }
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    for (long index = 0; index < BRANCHES; index++) {
        char name[32];

        snprintf(name, sizeof name, "solver::stage_%ld", index);
        sites[index] = lapse_site_get(name, NULL);
    }
    long count = strtol(argv[2], NULL, 10);

    if (strcmp(argv[1], "paths") == 0)
        run_paths(count);
    else if (strcmp(argv[1], "spans") == 0)
        run_spans(count);
    else
        run_processes(count);
    return 0;
}
