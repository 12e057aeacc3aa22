/* A library that gives wrong answers unless all its OpenMP calls reach one runtime. */
#include <omp.h>

int members(void);

static int at_load;

int members(void)
{
    int seen = 0;

#pragma omp parallel num_threads(3) /* members */
    {
#pragma omp atomic
        seen |= 1 << omp_get_thread_num();
#pragma omp barrier
#pragma omp master
        seen += at_load;
    }
    return seen;
}

#ifdef RUN_AT_LOAD
/* The loader's lock is held throughout. */
__attribute__((constructor)) static void run_at_load(void)
{
    at_load = 10 * members();
}
#endif
