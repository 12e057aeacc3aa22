/* Does what each line of its input says, and answers with the time. The words of a line have tabs between them. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <lapse/lapse.h>
#include <lapse/llm.h>

#include "kokkos/callbacks.h"

static pthread_barrier_t meeting;
static pthread_t worker;
static lapse_async pending;
static lapse_llm *llm;

struct task {
    const lapse_path *context;
    const char *name;
};

static void *hold_span(void *argument)
{
    const struct task *task = argument;
    lapse_scope scope = lapse_context_enter(task->context);

    lapse_push(task->name);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    lapse_pop();
    lapse_scope_end(scope);
    return NULL;
}

static void start_worker(const char *name)
{
    struct task task = {lapse_context(), name};

    pthread_barrier_init(&meeting, NULL, 2);
    pthread_create(&worker, NULL, hold_span, &task);
    pthread_barrier_wait(&meeting);
}

/* Through the adapter, as Kokkos would. */
static void deep_copy(const char *from, const char *to)
{
    const char *adapter = getenv("KOKKOS_TOOLS_LIBS");
    void *symbol = adapter ? dlsym(dlopen(adapter, RTLD_NOW), "kokkosp_begin_deep_copy") : NULL;
    __typeof__(&kokkosp_begin_deep_copy) begin;

    if (!symbol)
        abort();
    memcpy(&begin, &symbol, sizeof symbol);
    begin((kokkos_space){"Cuda"}, to, NULL, (kokkos_space){"Host"}, from, NULL, 8);
    lapse_end();
}

static void obey(const char *verb, const char *name, const char *second, const char *third)
{
    uint64_t number = strtoull(second, NULL, 10);

    if (strcmp(verb, "push") == 0) {
        lapse_begin(lapse_site_get(name, &(lapse_site_options){.category = second}));
    } else if (strcmp(verb, "pop") == 0) {
        lapse_end();
    } else if (strcmp(verb, "repeat") == 0) {
        for (; number > 0; number--) {
            lapse_push(name);
            lapse_pop();
        }
    } else if (strcmp(verb, "phase") == 0) {
        lapse_phase(*name ? name : NULL);
    } else if (strcmp(verb, "start") == 0) {
        start_worker(name);
    } else if (strcmp(verb, "join") == 0) {
        pthread_barrier_wait(&meeting);
        pthread_join(worker, NULL);
    } else if (strcmp(verb, "begin") == 0) {
        pending = lapse_async_begin(lapse_site_get(name, NULL));
    } else if (strcmp(verb, "end") == 0) {
        lapse_async_end(&pending, 0);
    } else if (strcmp(verb, "add") == 0) {
        lapse_span_add(lapse_context(), lapse_site_get(name, NULL), number, strtoull(third, NULL, 10), 0);
    } else if (strcmp(verb, "copy") == 0) {
        deep_copy(name, second);
    } else if (strcmp(verb, "step") == 0) {
        llm = llm ? llm : lapse_llm_new("model");
        lapse_llm_begin(llm,
                        &(lapse_llm_part){.tokens = (uint32_t)number, .flags = *name == 'p' ? LAPSE_LLM_PROMPT : 0}, 1);
    } else if (strcmp(verb, "wait") == 0) {
        lapse_llm_end(llm, LAPSE_LLM_RUNNING, LAPSE_LLM_UNKNOWN);
        lapse_llm_wait(llm);
    } else if (strcmp(verb, "ready") == 0) {
        lapse_llm_ready(llm);
    } else if (strcmp(verb, "reset") == 0) {
        lapse_reset();
    } else if (strcmp(verb, "time") != 0) {
        abort();
    }
}

int main(void)
{
    char line[1024];

    printf("ready %d\n", (int)getpid());
    for (fflush(stdout); fgets(line, sizeof line, stdin); fflush(stdout)) {
        const char *words[4] = {"", "", "", ""};
        char *rest = line;

        line[strcspn(line, "\n")] = '\0';
        for (size_t index = 0; rest && index < 4; index++)
            words[index] = strsep(&rest, "\t");
        obey(words[0], words[1], words[2], words[3]);
        printf("%llu\n", (unsigned long long)lapse_now_ns());
    }
    return 0;
}
