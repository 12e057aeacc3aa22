#include <stdatomic.h>

#include "scenario.h"

static void *run_and_name(void *index)
{
    char name[32];

    snprintf(name, sizeof name, "worker %ld", *(long *)index);
    run_spans("task", 1);
    if (*(long *)index % 2)
        lapse_thread_name(name);
    else
        pthread_setname_np(pthread_self(), name);
    return NULL;
}

/* Four at a time, each named after its span. */
SCENARIO(many_threads)
{
    for (long first = 0; first < number(arguments[0]); first += 4) {
        long indexes[] = {first, first + 1, first + 2, first + 3};
        pthread_t threads[4];

        for (int at = 0; at < 4; at++)
            threads[at] = start_thread(run_and_name, &indexes[at]);
        for (int at = 0; at < 4; at++)
            pthread_join(threads[at], NULL);
    }
}

static atomic_int started;

static void *run_forever(void *unused)
{
    run_spans("busy", 1);
    started++;
    for (;;)
        run_spans("busy", 1);
    return unused;
}

SCENARIO(exits_while_threads_run)
{
    pthread_t thread = start_thread(run_forever, NULL);

    pthread_setname_np(thread, "named by main");
    pthread_detach(thread);
    while (started == 0)
        usleep(100);
}

#define WRITERS 3
#define ROUNDS 20000

static atomic_int finished;

static void *write_everything(void *context)
{
    LAPSE_UNDER(context);

    for (int round = 0; round < ROUNDS; round++) {
        char name[32];
        lapse_async request = lapse_async_begin(lapse_site_get("request", NULL));

        LAPSE_SCOPE("round");
        snprintf(name, sizeof name, "shared %d", round % 300);
        run_spans(name, 1);
        lapse_gauge("round", round, NULL);
        lapse_label("latest", name);
        lapse_async_end(&request, 1);
    }
    finished++;
    return NULL;
}

SCENARIO(reads_while_threads_write)
{
    pthread_t writers[WRITERS];
    uint64_t seen = 0;

    LAPSE_SCOPE("main");
    for (int index = 0; index < WRITERS; index++)
        writers[index] = start_thread(write_everything, (void *)lapse_context());
    while (finished < WRITERS) {
        lapse_snapshot *snapshot;
        lapse_figures round = {0};

        require(lapse_snapshot_take(&snapshot) == 0, "lapse_snapshot_take");
        lapse_snapshot_find(snapshot, "round", &round);
        lapse_snapshot_free(snapshot);
        require(round.count >= seen && round.self_ns <= round.total_ns && round.open <= WRITERS, "impossible figures");
        seen = round.count;
    }
    for (int index = 0; index < WRITERS; index++)
        pthread_join(writers[index], NULL);
}
