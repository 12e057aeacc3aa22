/* Programs to export for Projections. */
#include "scenario.h"

static void sleep_in(const char *name, lapse_kind kind, const char *category)
{
    lapse_begin(lapse_site_get(name, &(lapse_site_options){sizeof(lapse_site_options), kind, .category = category}));
    usleep(2000);
    lapse_end();
}

static void *work(void *name)
{
    lapse_thread_name(name);
    for (int step = 0; step < 3; step++) {
        lapse_push("step");
        sleep_in("solve", LAPSE_COMPUTE, "kernel");
        sleep_in("send", LAPSE_COMMUNICATION, NULL);
        sleep_in("barrier", LAPSE_WAIT, NULL);
        run_spans("tiny", 1000);
        lapse_pop();
    }
    return NULL;
}

/* Takes the number of threads beside the main one. */
SCENARIO(charm_steps)
{
    lapse_phase("solving");
    work("main");
    lapse_mark("halfway");
    for (long thread = 0; thread < number(arguments[0]); thread++)
        pthread_join(start_thread(work, "worker"), NULL);
}

SCENARIO(charm_unfinished)
{
    lapse_async request = lapse_async_begin(lapse_site_get("request", NULL));

    lapse_push("outer");
    sleep_in("inner", LAPSE_GENERIC, NULL);
    lapse_async_end(&request, 0);
    usleep(3000);
    lapse_mark("last words");
    raise(SIGKILL);
}

SCENARIO(charm_names)
{
    for (; *arguments; arguments++)
        run_spans(*arguments, 1);
    sleep_in("last", LAPSE_GENERIC, "a\" class (\n");
}

SCENARIO(charm_only_waits)
{
    sleep_in("barrier", LAPSE_WAIT, NULL);
}
