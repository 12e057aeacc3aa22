#include "waits.h"

#include <pthread.h>

#include <lapse/lapse.h>

/* The clock is read under the lock, which keeps the list in order. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stretches finished;
static unsigned waiters;
static uint64_t since_ns;

static void close_stretch(void)
{
    struct stretch wait = {since_ns, lapse_now_ns()};

    since_ns = wait.end_ns;
    if (!stretches_append(&finished, wait))
        lapse_note("Memory ran out, so some time in which the CPU waited for the GPU counts as overlap.");
}

void waits_begin(void)
{
    pthread_mutex_lock(&lock);
    if (waiters++ == 0)
        since_ns = lapse_now_ns();
    pthread_mutex_unlock(&lock);
}

void waits_end(void)
{
    pthread_mutex_lock(&lock);
    if (--waiters == 0)
        close_stretch();
    pthread_mutex_unlock(&lock);
}

void waits_take(struct stretches *taken)
{
    struct stretches spare = {.items = taken->items, .capacity = taken->capacity};

    pthread_mutex_lock(&lock);
    if (waiters > 0)
        close_stretch();
    *taken = finished;
    finished = spare;
    pthread_mutex_unlock(&lock);
}
