#include "os/clock.h"

#include <string.h>
#include <time.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "os/file.h"

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC_RAW);
}

uint64_t clock_unix_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

uint64_t clock_thread_cpu_ns(void)
{
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

#ifdef __x86_64__

#define CLOCKSOURCE_FOLDER "/sys/devices/system/clocksource/clocksource0/"

static bool lists_tsc(const char *path)
{
    char names[256];
    char *rest = NULL;

    file_read_text(path, names, sizeof names);
    for (char *name = strtok_r(names, " \n", &rest); name; name = strtok_r(NULL, " \n", &rest))
        if (strcmp(name, "tsc") == 0)
            return true;
    return false;
}

static bool tsc_is_invariant(void)
{
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && edx & 1U << 8;
}

enum clock_source clock_best_source(void)
{
    /* A guest may prefer its hypervisor's clock, yet the kernel still unlists a TSC that it finds unstable. */
    bool trusted = lists_tsc(CLOCKSOURCE_FOLDER "current_clocksource") ||
                   (lists_tsc(CLOCKSOURCE_FOLDER "available_clocksource") && tsc_is_invariant());

    return trusted ? CLOCK_SOURCE_TSC : CLOCK_SOURCE_SYSTEM;
}

#else

enum clock_source clock_best_source(void)
{
#ifdef __aarch64__
    return CLOCK_SOURCE_ARM;
#else
    return CLOCK_SOURCE_SYSTEM;
#endif
}

#endif
