// Workers whose spans land under the span that started them, and a program that reads its own figures.
// Try: lapse run -- ./pool, then: lapse report --by thread pool.lapse
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include <lapse/lapse.h>

static void work(const lapse_path *context, size_t worker)
{
    lapse_thread_name(("worker " + std::to_string(worker)).c_str());
    LAPSE_UNDER(context);

    for (int task = 0; task < 20; task++) {
        std::vector<uint32_t> keys(20000 * (worker + 1));
        {
            LAPSE_SCOPE("fill");
            std::iota(keys.begin(), keys.end(), 0U);
            for (uint32_t &key : keys)
                key *= 2654435761U;
        }
        LAPSE_SCOPE("sort", .unit = "keys", .kind = LAPSE_COMPUTE);
        std::sort(keys.begin(), keys.end());
        lapse_work(keys.size());
    }
}

static void run_batch()
{
    LAPSE_SCOPE("batch");
    std::vector<std::thread> workers(2);

    for (size_t worker = 0; worker < workers.size(); worker++)
        workers[worker] = std::thread(work, lapse_context(), worker);
    LAPSE_SCOPE("join", .kind = LAPSE_WAIT);
    for (std::thread &worker : workers)
        worker.join();
}

int main()
{
    lapse_snapshot *snapshot;
    lapse_figures sort = lapse_figures();

    lapse_start(nullptr);
    run_batch();
    if (lapse_snapshot_take(&snapshot) == 0 && lapse_snapshot_find(snapshot, "sort", &sort) == 0)
        std::printf("%llu sorts, p99 %.2f ms\n", static_cast<unsigned long long>(sort.count),
                    static_cast<double>(sort.p99_ns) / 1e6);
    lapse_snapshot_free(snapshot);
}
