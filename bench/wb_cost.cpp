/* wb_cost SHAPE COUNT: runs so many timers, and prints the CPU seconds that they took and that their JSON took.
 * wb_cost empty COUNT prints what an empty timer reads, and what two bare clock reads do, in nanoseconds. */
#include <wb.h>

#include "median.h"

static double cpu_seconds()
{
    timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

static void run(const string &shape, int count)
{
    if (shape == "loop") {
        for (int index = 0; index < count; index++) {
            wbTime_start(Compute, "step");
            wbTime_stop(Compute, "step");
        }
    } else if (shape == "numbered") {
        for (int index = 0; index < count; index++) {
            wbTime_start(Compute, "step ", index);
            wbTime_stop(Compute, "step ", index);
        }
    } else if (shape == "oldest-first") {
        for (int index = 0; index < count; index++)
            wbTime_start(Compute, "step ", index);
        for (int index = 0; index < count; index++)
            wbTime_stop(Compute, "step ", index);
    } else {
        for (int index = 0; index < count; index++) {
            wbTime_start(Compute, "step");
            wbTime_stop(Compute, "stpe");
        }
    }
}

static void print_empty(int count)
{
    static const char key[] = "\"elapsed_time\":";
    vector<double> timers, reads;

    run("loop", count);

    const string json = wbTimer_toJSON();

    for (const char *at = json.c_str(); (at = strstr(at, key)); at++)
        timers.push_back(strtod(at + strlen(key), nullptr));
    while (reads.size() < timers.size()) {
        uint64_t start_ns = _hrtime();

        reads.push_back(static_cast<double>(_hrtime() - start_ns));
    }
    printf("%.0f %.0f\n", median(timers.data(), timers.size()), median(reads.data(), reads.size()));
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    if (strcmp(arguments[1], "empty") == 0) {
        print_empty(atoi(arguments[2]));
        return 0;
    }
    double start_s = cpu_seconds();

    run(arguments[1], atoi(arguments[2]));

    double timed_s = cpu_seconds();

    wbTimer_toJSON();
    printf("%.9f %.9f\n", timed_s - start_s, cpu_seconds() - timed_s);
    return 0;
}
