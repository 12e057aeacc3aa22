/* The ways that callers spell things, in the subset of C that is also C++. It includes nothing else on purpose. */
#ifdef LONG_PATH
#include "common/utils/time_meas.h"
#else
#include "time_meas.h"
#endif

#define LOG_W(component, ...) printf(__VA_ARGS__)
#define START_TIMING(counter) start_meas(&(counter))

int later_flag(void);

struct hooks {
    void (*start_meas)(time_stats_t *);
    void (*stop_meas)(time_stats_t *);
};

static time_stats_t direct, by_address[2];

static int has_the_system_headers(void)
{
    uint32_t word = 0;
    __u32 kernel_word = 0;

    return sizeof sqrt(2) + sizeof clock() + sizeof errno + sizeof getpid() + sizeof pthread_self() >
           word + kernel_word;
}

int main(void)
{
    struct hooks hooks = {start_meas, &stop_meas};
    time_stats_t *next = by_address;
    char text[256];

    cpu_meas_enabled = 1;
    START_TIMING(direct);
    stop_meas(&direct);
    hooks.start_meas(next++);
    hooks.stop_meas(&by_address[0]);
    (start_meas)(next);
    (stop_meas)(next);
    timeIt(print_meas_log(next, "by address", &direct, &direct, text, sizeof text));
    return !(opp_enabled && later_flag() && next == &by_address[1] && has_the_system_headers());
}
