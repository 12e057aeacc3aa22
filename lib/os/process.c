#include "os/process.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/file.h"

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

struct usage usage_from(const struct rusage *system_usage)
{
    return (struct usage){
        .cpu_ns = timeval_ns(system_usage->ru_utime) + timeval_ns(system_usage->ru_stime),
        .peak_bytes = (uint64_t)system_usage->ru_maxrss * 1024,
    };
}

struct usage usage_of_self(void)
{
    struct rusage system_usage = {0};

    getrusage(RUSAGE_SELF, &system_usage);
    return usage_from(&system_usage);
}

struct thread_usage usage_of_thread(void)
{
    struct rusage counts = {0};

    /* Its times lag by up to a scheduler tick, so the CPU time comes from the clock. */
    getrusage(RUSAGE_THREAD, &counts);
    return (struct thread_usage){
        .cpu_ns = clock_thread_cpu_ns(),
        .waits = (uint64_t)counts.ru_nvcsw,
        .preemptions = (uint64_t)counts.ru_nivcsw,
        .faults = (uint64_t)(counts.ru_minflt + counts.ru_majflt),
    };
}

uint64_t random_id(void)
{
    uint64_t id = 0;

    if (getrandom(&id, sizeof id, GRND_NONBLOCK) != sizeof id)
        id = clock_unix_ns() * UINT64_C(0x9e3779b97f4a7c15) ^ (uint64_t)getpid() << 32;
    return id ? id : 1;
}

uint32_t thread_system_id(void)
{
    return (uint32_t)syscall(SYS_gettid);
}

void thread_system_name(uint32_t thread_id, char name[SYSTEM_THREAD_NAME_BYTES])
{
    char path[64];

    memset(name, 0, SYSTEM_THREAD_NAME_BYTES);
    if (thread_id == thread_system_id()) {
        prctl(PR_GET_NAME, name);
        return;
    }
    snprintf(path, sizeof path, "/proc/self/task/%u/comm", thread_id);
    file_read_text(path, name, SYSTEM_THREAD_NAME_BYTES);
    name[strcspn(name, "\n")] = '\0';
}

void process_command_line(char *line, size_t capacity)
{
    size_t length = file_read_text("/proc/self/cmdline", line, capacity);

    if (length == 0)
        snprintf(line, capacity, "%s", program_invocation_name);
    for (size_t at = 0; at + 1 < length; at++)
        if (line[at] == '\0')
            line[at] = ' ';
}
