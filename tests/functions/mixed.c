/* Functions together with spans placed by hand, an OpenMP region and MPI. */
#include <lapse/lapse.h>

int MPI_Init(int *count, char ***arguments);
int MPI_Finalize(void);

static void leaf(void)
{
    LAPSE_BEGIN("by hand");
    LAPSE_END();
}

static __attribute__((noinline)) void solve(void)
{
    LAPSE_SCOPE("scope");
#pragma omp parallel num_threads(2)
    leaf();
}

int main(void)
{
    MPI_Init(NULL, NULL);
    solve();
    return MPI_Finalize();
}
