#include "threads.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* More than lapse nests, so that lapse is the one to report a runaway. */
#define MOST_PUSHED (2 * LAPSE_MAX_DEPTH)
#define WAITING_NAMES 1024U

struct thread {
    unsigned names_seen;
    uint32_t depth;
    uint64_t excess; /* ranges above a full stack, which the next pops end, whatever their domain */
    struct pushed {
        const struct name *domain;
        lapse_scope scope;
    } stack[MOST_PUSHED];
};

static _Thread_local struct thread *own __attribute__((tls_model("initial-exec")));
static pthread_key_t exit_key;
static bool has_exit_key;

/* The latest names that threads gave to others. An id of 0 is a free place. */
static struct waiting_name {
    uint32_t id;
    char text[128];
} waiting[WAITING_NAMES];
static pthread_mutex_t waiting_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint names_given; /* changed under the lock; relaxed elsewhere, where it only says to take the lock */

/* NVTX asks for the system's id, but many programs give pthread_self(). */
static bool is_own_id(uint32_t id, uint32_t system_id)
{
    return id == system_id || id == (uint32_t)pthread_self();
}

static void look_for_name(struct thread *thread)
{
    uint32_t system_id = (uint32_t)syscall(SYS_gettid);

    pthread_mutex_lock(&waiting_lock);

    unsigned given = names_given, unseen = given - thread->names_seen;

    for (unsigned at = given - (unseen < WAITING_NAMES ? unseen : WAITING_NAMES); at != given; at++) {
        struct waiting_name *name = &waiting[at % WAITING_NAMES];

        if (name->id && is_own_id(name->id, system_id)) {
            lapse_thread_name(name->text);
            name->id = 0;
        }
    }
    thread->names_seen = given;
    pthread_mutex_unlock(&waiting_lock);
}

static bool has_news(const struct thread *thread)
{
    return thread->names_seen != atomic_load_explicit(&names_given, memory_order_relaxed);
}

static void end_thread(void *thread)
{
    if (has_news(thread))
        look_for_name(thread);
    own = NULL;
    free(thread);
}

static void lock_names(void)
{
    pthread_mutex_lock(&waiting_lock);
}

static void unlock_names(void)
{
    pthread_mutex_unlock(&waiting_lock);
}

__attribute__((constructor)) static void prepare(void)
{
    has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
    pthread_atfork(lock_names, unlock_names, unlock_names);
}

/* The thread that calls exit() runs no key's destructor. */
__attribute__((destructor)) static void finish(void)
{
    if (own && has_news(own))
        look_for_name(own);
}

static __attribute__((noinline)) struct thread *catch_up(void)
{
    int saved_errno = errno;

    if (!own) {
        own = calloc(1, sizeof *own);
        if (own && has_exit_key)
            pthread_setspecific(exit_key, own);
    }
    if (!own)
        lapse_note("NVTX ranges were left out for want of memory.");
    else if (has_news(own))
        look_for_name(own);
    errno = saved_errno;
    return own;
}

/* NULL without memory. */
static inline struct thread *current(void)
{
    return own && !has_news(own) ? own : catch_up();
}

void range_push(const struct name *domain, lapse_site *site)
{
    struct thread *thread = current();

    if (!thread)
        return;
    if (thread->depth == MOST_PUSHED) {
        thread->excess++;
        return;
    }
    struct pushed *pushed = &thread->stack[thread->depth++];

    pushed->domain = domain;
    pushed->scope = LAPSE_IMPL_CALLS->scope_begin(site); /* not NULL: the adapter is in use only while recording */
}

/* lapse takes the ranges above the one that ends off its stack, and records each as an async span at its own end. */
static __attribute__((noinline)) void pop_from_below(struct thread *thread, const struct name *domain)
{
    uint32_t above = thread ? thread->depth : 0;

    while (above > 0 && thread->stack[above - 1].domain != domain)
        above--;
    if (above == 0) {
        lapse_note("An NVTX pop with no push on its thread and in its domain was ignored.");
        return;
    }
    lapse_scope_end(thread->stack[above - 1].scope);
    memmove(&thread->stack[above - 1], &thread->stack[above], (thread->depth-- - above) * sizeof *thread->stack);
    lapse_note("NVTX ranges of different domains overlapped without nesting, which NVTX allows. The one that ended "
               "later has its whole time, as an async span.");
}

void range_pop(const struct name *domain)
{
    struct thread *thread = own;

    if (thread && thread->excess > 0)
        thread->excess--;
    else if (thread && thread->depth > 0 && thread->stack[thread->depth - 1].domain == domain)
        lapse_impl_scope_end(&thread->stack[--thread->depth].scope);
    else
        pop_from_below(thread, domain);
}

void thread_take_name(void)
{
    current();
}

void thread_give_name(uint32_t id, const char *name)
{
    if (!name)
        return;
    if (is_own_id(id, (uint32_t)syscall(SYS_gettid))) {
        thread_take_name(); /* so that an older name cannot replace this one later */
        lapse_thread_name(name);
        return;
    }
    pthread_mutex_lock(&waiting_lock);

    struct waiting_name *place = &waiting[names_given++ % WAITING_NAMES];

    place->id = id;
    snprintf(place->text, sizeof place->text, "%s", name);
    pthread_mutex_unlock(&waiting_lock);
}
