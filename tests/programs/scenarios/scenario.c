#include "scenario.h"

#include <errno.h>

static struct scenario *scenarios;

void scenario_register(struct scenario *scenario)
{
    scenario->next = scenarios;
    scenarios = scenario;
}

void run_spans(const char *name, long count)
{
    for (long index = 0; index < count; index++) {
        LAPSE_SCOPE_NAMED(name);
    }
}

void wait_for_test(void)
{
    printf("ready %d\n", (int)getpid());
    fflush(stdout);
    for (char byte = 0; byte != '\n';) {
        ssize_t got = read(STDIN_FILENO, &byte, 1);

        if (got == 0 || (got < 0 && errno != EINTR))
            return;
    }
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    require(pthread_create(&thread, NULL, run, argument) == 0, "pthread_create");
    return thread;
}

long number(const char *text)
{
    return strtol(text, NULL, 10);
}

void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        _exit(99);
    }
}

int main(int argc, char **argv)
{
    for (const struct scenario *scenario = scenarios; scenario && argc > 1; scenario = scenario->next) {
        if (strcmp(scenario->name, argv[1]) == 0) {
            scenario->run(argv + 2);
            return 0;
        }
    }
    fprintf(stderr, "no such scenario\n");
    return 98;
}
