/* Times a kernel with libwb's timer and with CUDA's events, and prints the events' time in nanoseconds. */
#include <wb.h>

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

int main()
{
    const long long cycles = 200000000;
    cudaEvent_t before, after;
    float kernel_ms = 0;

    check(cudaEventCreate(&before));
    check(cudaEventCreate(&after));

    spin<<<1, 1>>>(4 * cycles); /* still running at the start, and no part of the timer */
    wbTime_start(Compute, "spin for ", cycles, " cycles");
    check(cudaEventRecord(before));
    spin<<<1, 1>>>(cycles);
    check(cudaEventRecord(after));
    wbTime_stop(Compute, "spin for ", cycles, " cycles");

    check(cudaGetLastError());
    check(cudaEventSynchronize(after));
    check(cudaEventElapsedTime(&kernel_ms, before, after));
    printf("%.0f\n", kernel_ms * 1e6);
    return 0;
}
