/* Programs that stay alive to be scraped. */
#include <math.h>
#include <stdatomic.h>

#include <lapse/llm.h>

#include "scenario.h"

#define SITE(name, ...) lapse_site_get(name, &(lapse_site_options){.size = sizeof(lapse_site_options), __VA_ARGS__})

static void add_spans(lapse_site *site, long count, uint64_t duration_ns, uint64_t work)
{
    for (long index = 0; index < count; index++)
        lapse_span_add(NULL, site, 0, duration_ns, work);
}

static void add_plain_span(const char *name)
{
    add_spans(lapse_site_get(name, NULL), 1, 1000, 0);
}

SCENARIO(served_radio)
{
    lapse_site *slot = SITE("slot", .kind = LAPSE_COMPUTE, .deadline_ns = 500000, .unit = "bits");

    add_spans(slot, 97, 300000, 10);
    add_spans(slot, 3, 700000, 10);
    lapse_mark("handover");
    lapse_mark("handover");
    lapse_gauge("queue", -2.5, "packets");
    lapse_gauge("queue", 7, "packets");
    lapse_gauge("queue", 0.1, "packets");
    lapse_gauge("queue", NAN, "packets");
    lapse_push("main");
    wait_for_test();
    add_spans(slot, 5, 3000000, 10);
    wait_for_test();
    lapse_pop();
}

/* Each argument is the duration of a span; "-" is a pause for the test. */
SCENARIO(served_durations)
{
    for (; *arguments; arguments++) {
        if (strcmp(*arguments, "-") == 0)
            wait_for_test();
        else
            add_spans(lapse_site_get("span", NULL), 1, (uint64_t)number(*arguments), 0);
    }
    wait_for_test();
}

/* The name "span" passes to a site with fewer spans. */
SCENARIO(served_successor)
{
    lapse_site *first = lapse_site_get("span", NULL), *second = lapse_site_get("second", NULL);

    add_spans(first, 10, 1000, 0);
    add_spans(second, 1, 1000, 0);
    wait_for_test();
    require(lapse_site_rename(first, "first") == 0 && lapse_site_rename(second, "span") == 0, "lapse_site_rename");
    wait_for_test();
}

SCENARIO(served_names)
{
    for (; *arguments; arguments++) {
        add_spans(SITE(*arguments, .category = *arguments, .unit = *arguments), 1, 1000, 0);
        lapse_mark(*arguments);
        lapse_gauge(*arguments, 1, *arguments);
    }
    wait_for_test();
}

SCENARIO(served_namesakes)
{
    add_plain_span("Grid::Grid()");
    add_spans(SITE("Grid::Grid()", .line = 7), 1, 1000, 0);
    add_spans(SITE("Grid::Grid()", .kind = LAPSE_IO), 3, 1000, 0);
    add_spans(SITE("Grid::Grid()", .category = "parallel_for"), 4, 1000, 0);
    add_spans(SITE("_ZN4GridC1Ev", .flags = LAPSE_MANGLED), 5, 1000, 0);
    add_spans(SITE("_ZN4GridC2Ev", .flags = LAPSE_MANGLED), 6, 1000, 0);
    lapse_gauge("level", 1, "m");
    lapse_gauge("level", 2, "ft");
    wait_for_test();
}

SCENARIO(served_recursion)
{
    lapse_push("walk");
    run_spans("walk", 2);
    run_spans("leaf", 1);
    lapse_pop();
    wait_for_test();
}

/* Takes how many sites, and how wide their names are. The last site to be used has a deadline. */
SCENARIO(served_crowd)
{
    char name[LAPSE_MAX_NAME_BYTES];

    for (long index = 0; index < number(arguments[0]); index++) {
        snprintf(name, sizeof name, "%0*ld", (int)number(arguments[1]), index);
        add_spans(lapse_site_get(name, NULL), 1, 1000 + (uint64_t)index, 0);
    }
    add_spans(SITE("urgent", .deadline_ns = 10), 1, 1000, 0);
    wait_for_test();
}

static void *spin(void *stop)
{
    while (!atomic_load((atomic_bool *)stop))
        run_spans("busy", 100);
    return NULL;
}

/* The busy thread keeps refining the rate of the clock, by which the idle site is converted too. */
SCENARIO(served_busy)
{
    atomic_bool stop = false;

    lapse_push("idle");
    run_spans("busy", 100000);
    lapse_pop();

    pthread_t thread = start_thread(spin, &stop);

    wait_for_test();
    atomic_store(&stop, true);
    pthread_join(thread, NULL);
}

/* Takes over 2 ms, 1 ms of it on the CPU. In its first operator two threads wait 100 us and 300 us. */
static void run_step(lapse_llm *llm, size_t sequences, uint32_t position, uint32_t tokens, uint32_t flags,
                     lapse_llm_outcome outcome)
{
    static const uint64_t work_ns[] = {400000, 200000};
    lapse_llm_operator_options product = {sizeof product, .type = "MUL_MAT", .role = "ffn_up", .backend = "CPU"};
    lapse_llm_operator_options call = {sizeof call, .type = "MUL_MAT", .role = "output", .backend = "BLAS"};
    lapse_llm_run runs[] = {{lapse_llm_operator_get(&product), 500000, work_ns, 2},
                            {lapse_llm_operator_get(&call), 250000, NULL, 0}};
    lapse_llm_part parts[] = {{0, position, tokens, flags | LAPSE_LLM_OUTPUT},
                              {1, position, tokens, flags | LAPSE_LLM_OUTPUT}};

    lapse_llm_begin(llm, parts, sequences);
    usleep(2100);
    lapse_llm_add_runs(llm, runs, 2);
    lapse_llm_end(llm, outcome, 1000000);
}

/* A warm-up, a prompt of 7 tokens, and 3 decode steps for 2 sequences. After a pause, one more and one that fails. */
SCENARIO(served_engine)
{
    lapse_llm *llm = lapse_llm_new("tiny \"q8\"");

    run_step(llm, 1, 0, 2, LAPSE_LLM_WARM_UP, LAPSE_LLM_READY);
    run_step(llm, 1, 0, 7, LAPSE_LLM_FIRST | LAPSE_LLM_PROMPT, LAPSE_LLM_READY);
    for (uint32_t position = 7; position < 10; position++)
        run_step(llm, 2, position, 1, 0, LAPSE_LLM_READY);
    wait_for_test();
    run_step(llm, 2, 10, 1, 0, LAPSE_LLM_READY);
    run_step(llm, 2, 11, 1, 0, LAPSE_LLM_FAILED);
    wait_for_test();
    lapse_llm_free(llm);
}
