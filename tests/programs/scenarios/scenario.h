/* Tiny programs for the real command to run, all in one executable: scenario NAME [ARGUMENTS]. */
#ifndef LAPSE_TESTS_SCENARIO_H
#define LAPSE_TESTS_SCENARIO_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <lapse/lapse.h>

struct scenario {
    const char *name;
    void (*run)(char **arguments);
    struct scenario *next;
};

void scenario_register(struct scenario *scenario);

#define SCENARIO(name)                                        \
    static void name(char **arguments);                       \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        static struct scenario entry = {#name, name, NULL};   \
        scenario_register(&entry);                            \
    }                                                         \
    static void name(char **arguments __attribute__((unused)))

void run_spans(const char *name, long count);

/* Prints "ready PID" and waits for a line or the end of standard input. */
void wait_for_test(void);

pthread_t start_thread(void *(*run)(void *), void *argument);

long number(const char *text);

/* Exits with 99 unless the condition holds. */
void require(bool condition, const char *what);

#endif
