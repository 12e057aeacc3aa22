/* A stand-in for the CUDA runtime, whose kernels run only when the host waits for them. */
#ifndef LAPSE_TESTS_WB_CUDA_RUNTIME_H
#define LAPSE_TESTS_WB_CUDA_RUNTIME_H

#include <stdio.h>
#include <time.h>

inline bool &kernel_is_queued()
{
    static bool queued;

    return queued;
}

/* Prints when the kernel ended. */
inline int cudaDeviceSynchronize()
{
    timespec time = {0, 2000000};

    if (kernel_is_queued()) {
        kernel_is_queued() = false;
        nanosleep(&time, nullptr);
        clock_gettime(CLOCK_MONOTONIC, &time);
        fprintf(stderr, "%ld%09ld\n", time.tv_sec, time.tv_nsec);
    }
    return 0;
}

#endif
