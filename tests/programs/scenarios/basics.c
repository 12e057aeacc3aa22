#include <locale.h>

#include "scenario.h"

/* Ten spans, then exits with the given status. */
SCENARIO(steps)
{
    {
        LAPSE_SCOPE("main");
        run_spans("step", 10);
    }
    puts("done");
    exit(arguments[0] ? (int)number(arguments[0]) : 0);
}

/* Ten spans, a wait for the test, and five more. */
SCENARIO(waits)
{
    LAPSE_SCOPE("main");
    run_spans("step", 10);
    {
        LAPSE_SCOPE("waiting", .kind = LAPSE_WAIT);
        wait_for_test();
    }
    run_spans("step", 5);
    puts("done");
}

SCENARIO(names)
{
    for (; *arguments; arguments++)
        run_spans(*arguments, 1);
}

SCENARIO(many_names)
{
    for (long index = 0; index < number(arguments[0]); index++) {
        char name[32];

        snprintf(name, sizeof name, "name %ld", index);
        run_spans(name, 1);
    }
    if (arguments[1])
        wait_for_test();
}

static void add(const lapse_path *parent, const char *name, int count, uint64_t ns)
{
    for (int index = 0; index < count; index++)
        lapse_span_add(parent, lapse_site_get(name, NULL), 0, ns, 0);
}

/* Given durations, in which each key of --sort puts another name first. */
SCENARIO(known_times)
{
    add(NULL, "often", 1000, 10000);
    add(NULL, "heavy", 10, 5000000);
    add(NULL, "rare", 1, 9000000);
    add(NULL, "spiky", 200, 1000);
    add(NULL, "spiky", 1, 20000000);
}

static void *help(void *context)
{
    lapse_thread_name("helper");
    LAPSE_UNDER(context);
    run_spans("task", 4);
    return NULL;
}

/* A little of everything that a profile can hold. */
SCENARIO(everything)
{
    setlocale(LC_ALL, "");
    lapse_label("mesh", "coarse");
    lapse_note("A note from the program.");
    lapse_mark("begun");
    lapse_gauge("residual", 1234.5, "J");
    lapse_gauge("residual", 0.25, "J");

    LAPSE_SCOPE("main");

    for (int round = 0; round < 3; round++) {
        LAPSE_SCOPE("solve", .kind = LAPSE_COMPUTE, .unit = "cells", .deadline_ns = 1000);
        run_spans("größe", 2);
        lapse_work(100);
        usleep(1000);
    }
    lapse_phase("wind down");
    lapse_team_add(lapse_context(), lapse_site_get("sweep", NULL), (const uint64_t[]){500, 800}, 2);
    lapse_trigger("trouble");
    pthread_join(start_thread(help, (void *)lapse_context()), NULL);
    add(lapse_context(), "kernel", 2, 1500);
    if (arguments[0])
        lapse_print(stdout);
    printf("%.1f\n", 0.5);
}

SCENARIO(starts_itself)
{
    printf("%d\n", lapse_start(&(lapse_start_options){.output = arguments[0]}));
    run_spans("step", 10);
}
