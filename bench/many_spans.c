/* Programs whose profiles are large, for timing reports.
 *
 *     many_spans tree NODES   so many paths, ten under each parent, with a site for every two
 *     many_spans rank NUMBER  four seconds of 200 sites, as that rank of a job */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <lapse/lapse.h>

#define CHILDREN 10
#define RUNS_OF_NODE 20
#define RANK_SITES 200
#define RANK_STEPS 40
#define STEP_US 100000

static lapse_site *site_numbered(long number)
{
    char name[64];

    snprintf(name, sizeof name, "solver::kernel_%ld<double, 3>::apply", number);
    return lapse_site_get(name, NULL);
}

/* Durations vary, so that histograms have several buckets. */
static void run_briefly(lapse_site *site, long effort)
{
    lapse_begin(site);
    for (volatile long turn = 0; turn < effort; turn++)
        continue;
    lapse_end();
}

/* Nodes are numbered level by level, as in a heap, with 0 above the top. */
static void grow_tree(long parent, long nodes)
{
    for (long node = parent * CHILDREN + 1; node <= (parent + 1) * CHILDREN && node <= nodes; node++) {
        lapse_site *site = site_numbered(node % (nodes / 2));

        for (long run = 1; run < RUNS_OF_NODE; run++)
            run_briefly(site, run * run * 4);
        lapse_begin(site);
        grow_tree(node, nodes);
        lapse_end();
    }
}

static void be_rank(long rank)
{
    for (long step = 0; step < RANK_STEPS; step++) {
        useconds_t work_us = (useconds_t)(STEP_US / 4 + (rank * 37 + step * step * 211) % 1000 * STEP_US / 2000);

        LAPSE_BEGIN("solve", .kind = LAPSE_COMPUTE);
        for (long site = 0; site < RANK_SITES - 2; site++)
            run_briefly(site_numbered(site), step * 4);
        usleep(work_us);
        LAPSE_NEXT("barrier", .kind = LAPSE_WAIT);
        usleep(STEP_US - work_us);
        LAPSE_END();
    }
}

int main(int argc, char **argv)
{
    long number = argc == 3 ? strtol(argv[2], NULL, 10) : -1;

    if (number >= 2 * (long)CHILDREN && strcmp(argv[1], "tree") == 0) {
        grow_tree(0, number);
    } else if (number >= 0 && strcmp(argv[1], "rank") == 0) {
        be_rank(number);
    } else {
        fputs("usage: many_spans tree NODES, from 20 | many_spans rank NUMBER\n", stderr);
        return 2;
    }
    return 0;
}
