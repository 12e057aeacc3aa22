/* Acts as a CUDA program would, from a script: `cuda_player SCRIPT...`. Each script after the first has a thread of
 * its own, from the command `threads`. With no stand-in CUPTI loaded, what would go to it is left out.
 *
 *   start                       loads the driver, which loads the tool
 *   push NAME, pop, pause, resume, reset
 *   origin                      device times count from now
 *   enter FUNCTION, leave FUNCTION      the outermost call takes a new correlation id
 *   skip COUNT                  lets so many ids go by
 *   work SORT DEVICE STREAM BEGIN END BYTES NAME      a record of the latest call; an end of 0 leaves it unfinished
 *   drop COUNT, sleep NS, fork, ready, threads
 *   load LIBRARY, call FUNCTION, subscribe
 *   at-exit                     the rest is played by an exit handler that precedes `start` */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <lapse/lapse.h>

#include "stand_in.h"

#define MOST_THREADS 8

static const struct stand_in *cupti;
static char **more_scripts;
static FILE *script_at_exit;
static uint64_t origin_ns;
static _Thread_local uint32_t id, depth;
static _Thread_local char *rest;

static char *word(void)
{
    static char none[] = "";
    char *next = strsep(&rest, " ");

    return next ? next : none;
}

static uint64_t number(void)
{
    return strtoull(word(), NULL, 10);
}

static void *symbol_in_cupti(const char *name)
{
    void *library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);

    library = library ? library : dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

static void start(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *symbol = driver ? dlsym(driver, "cuInit") : NULL;
    int (*init)(unsigned);

    memcpy(&init, &symbol, sizeof symbol);
    if (!symbol || init(0) != 0)
        abort();
    cupti = symbol_in_cupti("stand_in");
}

static void ignore_call(void)
{
}

static void subscribe(void)
{
    void *symbol = symbol_in_cupti("cuptiSubscribe"), *handle;
    int (*function)(void **, void (*)(void), void *);

    memcpy(&function, &symbol, sizeof symbol);
    printf("cuptiSubscribe %d\n", symbol ? function(&handle, ignore_call, NULL) : -1);
}

static void call_with_nulls(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    int (*function)(void *, void *);

    memcpy(&function, &symbol, sizeof symbol);
    if (!symbol || function(NULL, NULL) != 0)
        abort();
}

/* CUPTI's names outlive their records. */
static const char *lasting(const char *name)
{
    static char names[64][256];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t at = 0;

    pthread_mutex_lock(&lock);
    while (at < 63 && names[at][0] && strcmp(names[at], name) != 0)
        at++;
    if (!names[at][0])
        snprintf(names[at], sizeof names[at], "%s", name);
    pthread_mutex_unlock(&lock);
    return names[at];
}

static void work(void)
{
    struct stand_in_work work = {.sort = word(), .launch_id = id};

    work.device = (uint32_t)number();
    work.stream = (uint32_t)number();
    work.begin_ns = origin_ns + number();
    work.end_ns = number();
    work.end_ns += work.end_ns ? origin_ns : 0;
    work.bytes = number();
    work.name = rest ? lasting(rest) : NULL;
    cupti->record(&work);
}

static void *play(void *script);

static void play_threads(void)
{
    pthread_t threads[MOST_THREADS];
    size_t count = 0;

    for (; count < MOST_THREADS && more_scripts[count]; count++)
        pthread_create(&threads[count], NULL, play, fopen(more_scripts[count], "r"));
    while (count > 0)
        pthread_join(threads[--count], NULL);
}

static void sleep_for(uint64_t ns)
{
    for (uint64_t until_ns = lapse_now_ns() + ns; lapse_now_ns() < until_ns;)
        nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

static void fork_and_exit(void)
{
    fflush(NULL);
    if (fork() == 0) {
        cupti->call("cudaDeviceSynchronize_v3020", id, true);
        exit(0);
    }
    wait(NULL);
}

static void say_ready(void)
{
    printf("ready %d\n", getpid());
    fflush(stdout);
    getchar();
}

#define ON(name, ...)                 \
    if (strcmp(command, name) == 0) { \
        __VA_ARGS__;                  \
    }

static void obey(const char *command)
{
    ON("start", start())
    ON("push", lapse_push(rest))
    ON("pop", lapse_pop())
    ON("pause", lapse_pause())
    ON("resume", lapse_resume())
    ON("reset", lapse_reset())
    ON("origin", origin_ns = lapse_now_ns())
    ON("sleep", sleep_for(number()))
    ON("ready", say_ready())
    ON("threads", play_threads())
    ON("load", dlopen(rest, RTLD_NOW | RTLD_GLOBAL))
    ON("call", call_with_nulls(rest))
    ON("subscribe", subscribe())
    if (!cupti)
        return;
    ON("enter", id = depth++ ? id : cupti->new_id(0), cupti->call(word(), id, true))
    ON("leave", depth -= depth > 0, cupti->call(word(), id, false))
    ON("skip", id = cupti->new_id((uint32_t)number() - 1))
    ON("work", work())
    ON("drop", cupti->drop(number()))
    ON("fork", fork_and_exit())
}

static void *play(void *script)
{
    static _Thread_local char line[512];

    while (fgets(line, sizeof line, script)) {
        line[strcspn(line, "\n")] = '\0';
        rest = line;
        if (strcmp(line, "at-exit") == 0) {
            script_at_exit = script;
            return NULL;
        }
        obey(word());
    }
    fclose(script);
    return NULL;
}

static void play_the_rest(void)
{
    if (script_at_exit)
        play(script_at_exit);
}

int main(int argc, char **argv)
{
    FILE *script = argc > 1 ? fopen(argv[1], "r") : NULL;

    if (!script)
        return 2;
    more_scripts = argv + 2;
    atexit(play_the_rest);
    play(script);
    return 0;
}
