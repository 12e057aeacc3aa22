// Work for a real GPU, marked with NVTX alone: `cuda_work SCENARIO`. A scenario prints what it measured itself.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <nvtx3/nvToolsExt.h>

#define CHECK(call) check(call, #call)

static const size_t copy_bytes = 64 << 20;
static const long long long_cycles = 50000000; // some 30 ms

static void check(cudaError_t error, const char *call)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
        exit(1);
    }
}

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

__global__ void nothing()
{
}

struct Range {
    explicit Range(const char *name)
    {
        nvtxRangePushA(name);
    }
    ~Range()
    {
        nvtxRangePop();
    }
};

static long long now_ns()
{
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;

    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// Prints a name and the nanoseconds between events, for ten kernels of each length. A kernel ahead of each keeps the
// device busy, so that the events hold no wait for the launch.
static void events()
{
    static const struct {
        const char *name;
        long long cycles;
    } lengths[] = {{"short", long_cycles / 25}, {"long", long_cycles}};
    cudaEvent_t before, after;

    CHECK(cudaEventCreate(&before));
    CHECK(cudaEventCreate(&after));
    for (const auto &length : lengths) {
        double total_ms = 0;

        for (int turn = 0; turn < 10; turn++) {
            float ms = 0;

            spin<<<1, 1>>>(long_cycles / 10);
            CHECK(cudaEventRecord(before));
            nvtxRangePushA(length.name);
            spin<<<1, 1>>>(length.cycles);
            nvtxRangePop();
            CHECK(cudaEventRecord(after));
            CHECK(cudaEventSynchronize(after));
            CHECK(cudaEventElapsedTime(&ms, before, after));
            total_ms += ms;
        }
        printf("%s %.0f\n", length.name, total_ms * 1e6);
    }
}

// Two kernels and a copy at once, then a blocking copy and a memset. Prints how long the three launches took.
static void streams()
{
    cudaStream_t first = new_stream(), second = new_stream(), third = new_stream();
    void *pinned, *device, *pageable = calloc(1, copy_bytes);

    CHECK(cudaMallocHost(&pinned, copy_bytes));
    CHECK(cudaMalloc(&device, copy_bytes));
    {
        Range range("together");
        long long start_ns = now_ns();

        spin<<<1, 1, 0, first>>>(4 * long_cycles);
        spin<<<1, 1, 0, second>>>(4 * long_cycles);
        CHECK(cudaMemcpyAsync(device, pinned, copy_bytes, cudaMemcpyHostToDevice, third));
        printf("%lld\n", now_ns() - start_ns);
        CHECK(cudaDeviceSynchronize());
    }
    Range range("alone");

    CHECK(cudaMemcpy(pageable, device, copy_bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaMemset(device, 1, copy_bytes));
    CHECK(cudaDeviceSynchronize());
    free(pageable);
}

// The capture lasts through several of the adapter's flushes, which must not spoil it.
static void graph()
{
    cudaStream_t stream = new_stream();
    cudaGraph_t captured;
    cudaGraphExec_t ready;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < 3; node++)
        spin<<<1, 1, 0, stream>>>(1000);
    for (long long until_ns = now_ns() + 600000000; now_ns() < until_ns;) {
    }
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&ready, captured, 0));
    for (int turn = 0; turn < 5; turn++) {
        Range range("replay");

        CHECK(cudaGraphLaunch(ready, stream));
    }
    CHECK(cudaStreamSynchronize(stream));
}

static void reset()
{
    for (const char *name : {"before", "after"}) {
        Range range(name);

        spin<<<1, 1>>>(1000);
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaDeviceReset());
    }
}

// Prints the nanoseconds for each launch.
static void launches()
{
    const int count = 200000;
    long long start_ns = now_ns();

    for (int launch = 0; launch < count; launch++)
        nothing<<<1, 1>>>();
    CHECK(cudaDeviceSynchronize());
    printf("each launch %.1f\n", double(now_ns() - start_ns) / count);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } scenarios[] = {
        {"events", events}, {"streams", streams}, {"graph", graph}, {"reset", reset}, {"launches", launches}};

    for (const auto &scenario : scenarios) {
        if (argc == 2 && strcmp(argv[1], scenario.name) == 0) {
            nvtxRangePushA("warm-up");
            spin<<<1, 1>>>(1);
            nothing<<<1, 1>>>();
            CHECK(cudaDeviceSynchronize());
            nvtxRangePop();
            scenario.run();
            CHECK(cudaGetLastError());
            return 0;
        }
    }
    return 2;
}
