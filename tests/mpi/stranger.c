/* An MPI that lapse does not know, under Open MPI's soname, and a main() that calls it through the loader. */
#include <stdio.h>

int PMPI_Init(void);
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l);

int PMPI_Init(void)
{
    return 0;
}

__attribute__((weak)) int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                                       long k, long l)
{
    printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, i, j, k, l);
    return 42;
}

int main(void)
{
    return MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 1L << 40);
}
