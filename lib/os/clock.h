/* The system's clocks, and which counter may stand in for them. */
#ifndef LAPSE_OS_CLOCK_H
#define LAPSE_OS_CLOCK_H

#include "os/compiler.h"

#define PS_PER_NS UINT64_C(1000)
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Stored in files. */
enum clock_source {
    CLOCK_SOURCE_SYSTEM,
    CLOCK_SOURCE_TSC,
    CLOCK_SOURCE_ARM,
};

/* CLOCK_MONOTONIC_RAW: the scale of every time in lapse. */
uint64_t clock_now_ns(void);

/* The calendar, for saying when a run took place. */
uint64_t clock_unix_ns(void);

/* How long the calling thread has been on a CPU. */
uint64_t clock_thread_cpu_ns(void);

/* The CPU's counter if it runs evenly and agrees across cores, else the system clock. */
enum clock_source clock_best_source(void);

#endif
