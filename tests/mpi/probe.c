/* Takes one weak reference as proof of MPI, before main or as it is loaded, and then calls what lapse does not wrap. */
#include <stdio.h>

#define WEAK __attribute__((weak))

WEAK int MPI_Init(int *argc, char ***argv);
WEAK int MPI_Finalize(void);
WEAK int MPI_Get_version(int *major, int *minor);
WEAK void mpi_barrier_f08_(void *comm, int *error);
WEAK void GOMP_barrier(void);

int run(int argc, char **argv);

static int (*volatile const finalize)(void) = MPI_Finalize;

__attribute__((constructor)) static void probe(void)
{
    int major = 0, minor;

    if (MPI_Init)
        MPI_Get_version(&major, &minor);
    printf("MPI %d %d %d, OpenMP %d\n", major > 0, finalize != NULL, mpi_barrier_f08_ != NULL, GOMP_barrier != NULL);
}

int run(int argc, char **argv)
{
    return MPI_Init(&argc, &argv) || finalize();
}
