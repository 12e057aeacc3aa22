#include "sites.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "catches.h"
#include "frames.h"
#include "namer.h"
#include "symbols/dynamic.h"
#include "windows.h"

#define WINDOWS_READ_AHEAD 8
#define SPINS 20000
#define NAP_NS 100000

struct address_map function_sites;

/* Each value is one more than a depth. */
static struct address_map catch_depths;

static lapse_site *naming_site;

/* Relaxed: it is only read at exit. */
static atomic_bool chose_any;

/* The id of the process that holds it, so that a forked child can tell that no thread of its own does. A thread that
 * needs the loader's lock too takes that first. */
static _Atomic pid_t lock;

static bool try_lock(void)
{
    pid_t self = getpid();

    for (int spin = 0; spin < SPINS; spin++) {
        pid_t holder = atomic_load_explicit(&lock, memory_order_relaxed);

        /* Pairs with the release in unlock(). */
        if (holder != self &&
            atomic_compare_exchange_weak_explicit(&lock, &holder, self, memory_order_acquire, memory_order_relaxed))
            return true;
    }
    return false;
}

static void take_lock(void)
{
    while (!try_lock())
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

static void unlock(void)
{
    /* Pairs with the acquire in try_lock(). */
    atomic_store_explicit(&lock, 0, memory_order_release);
}

bool sites_start(void)
{
    naming_site = lapse_site_get("(naming functions)", &(lapse_site_options){.category = "function"});
    return address_map_start(&function_sites) && address_map_start(&catch_depths);
}

/* Reading an object takes milliseconds, which are not the work of the function that is running. */
static lapse_scope begin_naming(void)
{
    return lapse_context() ? lapse_scope_begin(naming_site) : 0;
}

static lapse_site *remember(struct window *window, uintptr_t function)
{
    lapse_site *site = window_site(window, function);

    if (site)
        atomic_store_explicit(&chose_any, true, memory_order_relaxed);
    address_map_put(&function_sites, function, site ? site : NO_SPAN);
    return site ? site : NO_SPAN;
}

static lapse_site *learn_from_what_was_read(uintptr_t function)
{
    if (!try_lock())
        return NULL;

    struct window *window = window_at(function);
    lapse_site *site = window ? remember(window, function) : NULL;

    unlock();
    return site;
}

static lapse_site *learn_by_reading(uintptr_t function)
{
    lapse_scope naming = begin_naming();
    struct object object = object_at(function);

    take_lock();

    lapse_site *site = remember(window_read(&object, function), function);

    unlock();
    lapse_scope_end(naming);
    return site;
}

lapse_site *sites_find_or_learn(uintptr_t function)
{
    /* An inlined function whose only other copy is weak and absent has the address 0. */
    lapse_site *site = function ? sites_find(function) : NO_SPAN;
    struct own_work work;

    if (site)
        return site;
    own_work_begin(&work);
    site = learn_from_what_was_read(function);
    site = site ? site : learn_by_reading(function);
    own_work_end(&work);
    return site;
}

static bool is_instrumented(const struct object *object)
{
    struct dynamic dynamic = dynamic_of(object);
    struct slot slot;

    for (size_t cursor = 0; dynamic_next_slot(&dynamic, &cursor, &slot);)
        if (strcmp(slot.name, ENTER_HOOK) == 0)
            return true;
    return false;
}

static int read_object_ahead(struct dl_phdr_info *info, size_t size, void *context)
{
    struct object object = object_from(info);
    int *windows_left = context;

    (void)size;
    if (!is_instrumented(&object))
        return 0;
    take_lock();
    for (const ElfW(Phdr) *segment = object.segments; segment < object.segments + object.segment_count; segment++) {
        uintptr_t end = segment->p_type == PT_LOAD && segment->p_flags & PF_X ? segment->p_vaddr + segment->p_memsz : 0;

        for (uintptr_t at = segment->p_vaddr; at<end && * windows_left> 0; at = (at | (WINDOW_BYTES - 1)) + 1) {
            window_read(&object, object.bias + at);
            --*windows_left;
        }
    }
    unlock();
    return *windows_left == 0;
}

void sites_read_ahead(void)
{
    struct own_work work;

    own_work_begin(&work);

    lapse_scope naming = begin_naming();

    dl_iterate_phdr(read_object_ahead, &(int){WINDOWS_READ_AHEAD});
    lapse_scope_end(naming);
    own_work_end(&work);
}

static void *learn_catch(uintptr_t address)
{
    struct own_work work;

    own_work_begin(&work);

    lapse_scope naming = begin_naming();
    struct object object = object_at(address);

    take_lock();

    struct answer *answer = namer_ask_catch(&object, address - object.bias).answer;
    void *value = to_pointer((uintptr_t)1 + (answer ? answer->inlined_depth : 0));

    namer_free(answer);
    address_map_put(&catch_depths, address, value);
    unlock();
    lapse_scope_end(naming);
    own_work_end(&work);
    return value;
}

size_t sites_depth_of_catch(uintptr_t address)
{
    void *value = address_map_get(&catch_depths, address);

    return (uintptr_t)(value ? value : learn_catch(address)) - 1;
}

static void forget_between(uintptr_t from, uintptr_t to)
{
    address_map_forget(&function_sites, from, to);
    address_map_forget(&catch_depths, from, to);
}

/* Called by dl_iterate_phdr(), for the sake of the order of the locks. */
static int forget_if_any_unloaded(struct dl_phdr_info *info, size_t size, void *unused)
{
    static uint64_t unloads_seen;

    (void)size, (void)unused;
    take_lock();
    if (unloads_seen != info->dlpi_subs) {
        windows_drop_unloaded(forget_between);
        catches_forget_unloaded();
    }
    unloads_seen = info->dlpi_subs;
    unlock();
    return 1;
}

void sites_forget_unloaded(void)
{
    struct own_work work;

    own_work_begin(&work);
    dl_iterate_phdr(forget_if_any_unloaded, NULL);
    own_work_end(&work);
}

__attribute__((destructor)) static void explain_empty_choice(void)
{
    if (namer_is_selective() && !atomic_load_explicit(&chose_any, memory_order_relaxed))
        lapse_note("No function that ran fits --include-functions. A pattern must fit a whole name, as *solve* does.");
}
