/* What the system knows about this process and its threads. */
#ifndef LAPSE_OS_PROCESS_H
#define LAPSE_OS_PROCESS_H

#include <sys/resource.h>

#include "os/compiler.h"

#define SYSTEM_THREAD_NAME_BYTES 16

struct usage {
    uint64_t cpu_ns, peak_bytes;
};

struct usage usage_from(const struct rusage *system_usage);
struct usage usage_of_self(void);

struct thread_usage {
    uint64_t cpu_ns; /* 0 if the system does not tell */
    uint64_t waits, preemptions, faults;
};

/* Of the calling thread. Two system calls. */
struct thread_usage usage_of_thread(void);

/* Never 0. */
uint64_t random_id(void);

uint32_t thread_system_id(void);

/* The system's name for a thread of this process; "" if it has ended. */
void thread_system_name(uint32_t thread_id, char name[SYSTEM_THREAD_NAME_BYTES]);

/* The command line, with spaces between its words, cut to fit. */
void process_command_line(char *line, size_t capacity);

#endif
