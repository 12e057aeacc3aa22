/* lone_rank RANK RANKS [SITES]: a rank that can reach no other, and so saves a part. It needs no MPI. */
#include <lapse/job.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;

    lapse_job job = {
        .id = 0xabc, .rank = (uint32_t)strtoul(argv[1], NULL, 10), .ranks = (uint32_t)strtoul(argv[2], NULL, 10)};

    if (lapse_job_join(&job) != 0)
        return 1;
    for (uint32_t run = 0; run <= job.rank; run++) {
        lapse_push("work");
        lapse_push(job.rank % 2 ? "odd" : "even");
        lapse_pop();
        lapse_pop();
    }
    for (unsigned long site = argc > 3 ? strtoul(argv[3], NULL, 10) : 0; site > 0; site--) {
        char name[256];

        snprintf(name, sizeof name, "%0250lu", site);
        lapse_push(name);
        lapse_pop();
    }
    return lapse_job_gather() == 0;
}
