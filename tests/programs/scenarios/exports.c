/* Programs whose profiles are hard to export. */
#include "scenario.h"

#include <lapse/job.h>

static void work(const char *name)
{
    lapse_push(name);
    usleep(200);
    lapse_pop();
}

static void walk(int depth)
{
    LAPSE_SCOPE("walk");
    work("visit");
    if (depth > 1)
        walk(depth - 1);
}

static void *help(void *context)
{
    lapse_thread_name("helper");
    LAPSE_UNDER(context);
    for (int round = 0; round < 300; round++) {
        lapse_gauge("level", round, "m");
        if (round % 100 == 0)
            work("task");
    }
    return NULL;
}

/* Recursion, helpers under a context, async spans and a pause, inside spans that are still open at the end.
 * The arguments are a number of quick steps, and perhaps a rank, 0 or 1. */
SCENARIO(tangled)
{
    lapse_site *request = lapse_site_get("request", NULL);

    if (arguments[1])
        lapse_job_join(&(lapse_job){.id = 0xabc, .rank = (uint32_t)number(arguments[1]), .ranks = 2});
    lapse_thread_name("boss");
    lapse_label("mesh", "coarse");
    lapse_phase("setup");
    LAPSE_BEGIN("main");
    walk(3);
    lapse_mark("walked");
    lapse_phase("solve");
    {
        LAPSE_SCOPE("share", .deadline_ns = 1000);
        pthread_t first = start_thread(help, (void *)lapse_context());
        pthread_t second = start_thread(help, (void *)lapse_context());

        lapse_tag(7);
        work("task");
        pthread_join(first, NULL);
        pthread_join(second, NULL);
    }
    lapse_async outer = lapse_async_begin(request);
    {
        LAPSE_UNDER(lapse_async_context(&outer));
        lapse_async retry = lapse_async_begin(request);

        work("reply");
        lapse_async_end(&retry, 0);
    }
    lapse_async_end(&outer, 0);
    lapse_async_begin(lapse_site_get("unanswered", NULL));
    LAPSE_BEGIN("nap");
    lapse_pause();
    usleep(2000);
    lapse_resume();
    LAPSE_END();
    run_spans("step", number(arguments[0]));
    LAPSE_BEGIN("last");
    usleep(200);
}

SCENARIO(nests)
{
    for (long depth = 0; depth < number(arguments[0]); depth++)
        lapse_push("level");
    usleep(200);
    for (long depth = 0; depth < number(arguments[0]); depth++)
        lapse_pop();
}

SCENARIO(forgets)
{
    LAPSE_BEGIN("before");
    lapse_tag(UINT64_MAX - 1);
    LAPSE_END();
    lapse_reset();
    work("after");
}
