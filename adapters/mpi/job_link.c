#include "job_link.h"

#include <errno.h>
#include <sched.h>
#include <time.h>

#define TAG 0

/* A quick answer is seen at once, which keeps round trips short and so the clocks close. */
#define EAGER_TESTS 2000
#define SLEEP_NS 200000

static int await(int started, MPI_Request *request, MPI_Status *status)
{
    int result = started, done = 0;

    for (unsigned long tests = 0; result == MPI_SUCCESS; tests++) {
        result = PMPI_Test(request, &done, status);
        if (done)
            break;
        if (tests < EAGER_TESTS)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
    }
    return result == MPI_SUCCESS ? 0 : -ECOMM;
}

int link_send(void *context, uint32_t to, const void *bytes, size_t length)
{
    MPI_Request request;
    MPI_Status status;

    return await(PMPI_Issend(bytes, (int)length, MPI_BYTE, (int)to, TAG, *(MPI_Comm *)context, &request), &request,
                 &status);
}

int link_receive(void *context, uint32_t from, void *bytes, size_t capacity, size_t *length)
{
    MPI_Request request;
    MPI_Status status;
    int count = 0;
    int error = await(PMPI_Irecv(bytes, (int)capacity, MPI_BYTE, (int)from, TAG, *(MPI_Comm *)context, &request),
                      &request, &status);

    if (!error)
        PMPI_Get_count(&status, MPI_BYTE, &count);
    *length = (size_t)count;
    return error;
}

int link_barrier(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Status status;

    return await(PMPI_Ibarrier(comm, &request), &request, &status);
}
