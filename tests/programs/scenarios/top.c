/* For `lapse top`: a program that does what each line of its input says, and answers "done". */
#include <stdio.h>

#include "scenario.h"

#define DEADLINE_NS 500000

struct order {
    const char *verb, *name;
    long count, ns;
};

/* The name says what sort of site it is. */
static lapse_site *site_for(const char *name)
{
    return lapse_site_get(name, &(lapse_site_options){
                                    .size = sizeof(lapse_site_options),
                                    .kind = strcmp(name, "idle") == 0 ? LAPSE_WAIT : LAPSE_GENERIC,
                                    .deadline_ns = strncmp(name, "slot", strlen("slot")) == 0 ? DEADLINE_NS : 0,
                                    .flags = LAPSE_MANGLED,
                                });
}

static void *add_spans(void *argument)
{
    const struct order *order = argument;
    uint64_t begin_ns = lapse_now_ns();

    for (long index = 0; index < order->count; index++)
        lapse_span_add(lapse_context(), site_for(order->name), begin_ns, begin_ns + (uint64_t)order->ns, 0);
    return NULL;
}

static void add_in_child(struct order *order)
{
    int ready[2] = {0}, parent_lives[2] = {0};
    char byte;

    require(pipe(ready) == 0 && pipe(parent_lives) == 0, "pipes");
    if (fork() == 0) {
        close(parent_lives[1]);
        add_spans(order);
        close(ready[1]);
        _exit((int)read(parent_lives[0], &byte, 1));
    }
    close(ready[1]);
    require(read(ready[0], &byte, 1) == 0, "the child's spans");
}

static void obey(struct order *order)
{
    if (strcmp(order->verb, "add") == 0) {
        add_spans(order);
    } else if (strcmp(order->verb, "begin") == 0) {
        lapse_begin(site_for(order->name));
    } else if (strcmp(order->verb, "end") == 0) {
        lapse_end();
    } else if (strcmp(order->verb, "threads") == 0) {
        for (long index = 0; index < order->count; index++)
            pthread_join(start_thread(add_spans, &(struct order){.name = order->name, .count = 1, .ns = order->ns}),
                         NULL);
    } else {
        require(strcmp(order->verb, "child") == 0, "a known verb");
        add_in_child(order);
    }
}

/* A line is VERB, COUNT, NANOSECONDS and NAME, with a space after each but the last. */
SCENARIO(puppet)
{
    char line[LAPSE_MAX_NAME_BYTES];

    lapse_thread_name("puppet");
    run_spans("setup", 1);
    printf("ready %d\n", (int)getpid());
    for (; fflush(stdout) == 0 && fgets(line, sizeof line, stdin); puts("done")) {
        char *rest = line;
        struct order order = {.verb = strsep(&rest, " ")};

        order.count = number(strsep(&rest, " "));
        order.ns = number(strsep(&rest, " "));
        order.name = strsep(&rest, "\n");
        obey(&order);
    }
}
