/* Preloaded, it puts the calendar an hour ahead, as on a host whose clock is wrong. */
#include <dlfcn.h>
#include <string.h>
#include <time.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    static int (*real)(clockid_t, struct timespec *);

    if (!real) {
        void *address = dlsym(RTLD_NEXT, "clock_gettime");

        memcpy(&real, &address, sizeof real);
    }
    int result = real(clock, now);

    now->tv_sec += result == 0 && clock == CLOCK_REALTIME ? 3600 : 0;
    return result;
}
