/* A process may hold several copies of libgomp, under any names and outside the global scope, as Python's wheels do.
 * Each caller must reach the copy that answers the calls which the shim does not wrap. */
#include "shim_binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/shim.h"
#include "symbols/dynamic.h"

#define ADAPTER "liblapse-openmp.so"
#define FOR_GOOD UINT64_MAX
#define UNRESOLVED_STATUS 127 /* as the loader exits with */

/* Never changed or freed once listed. */
struct binding {
    const struct binding *next;
    struct object caller;
    uint64_t unloads;                   /* it holds while the count of unloads is this; or FOR_GOOD */
    const struct gomp_runtime *runtime; /* NULL if the caller has none */
};

static _Atomic(const struct binding *) bindings;
static _Atomic(const struct gomp_hooks *) hooks;
static _Atomic uint64_t unloads;
static atomic_bool adapter_tried;

static _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "lapse: cannot pass on a call to OpenMP: %s\n", reason);
    _exit(UNRESOLVED_STATUS);
}

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);

    if (!memory)
        give_up("out of memory");
    return memory;
}

static const struct binding *newest_binding(void)
{
    /* Pairs with the release in add_binding(). */
    return atomic_load_explicit(&bindings, memory_order_acquire);
}

static void add_binding(struct object caller, uint64_t valid_for, const struct gomp_runtime *runtime)
{
    struct binding *binding = allocate(sizeof *binding);

    *binding = (struct binding){newest_binding(), caller, valid_for, runtime};
    /* Pairs with the acquire in newest_binding(). */
    while (!atomic_compare_exchange_weak_explicit(&bindings, &binding->next, binding, memory_order_release,
                                                  memory_order_relaxed))
        continue;
}

static const struct binding *find_binding(uintptr_t address)
{
    /* Relaxed: a region's members are ordered after its start by the runtime. */
    uint64_t now = atomic_load_explicit(&unloads, memory_order_relaxed);
    const struct binding *binding = newest_binding();

    while (binding && !(object_holds(&binding->caller, address) && binding->unloads >= now))
        binding = binding->next;
    return binding;
}

/* Returns the target of an OpenMP call that the loader has already bound for `caller`, or 0. */
static uintptr_t bound_entry(const struct object *caller)
{
    struct dynamic dynamic = dynamic_of(caller);
    struct slot slot;

    for (size_t cursor = 0; dynamic_next_slot(&dynamic, &cursor, &slot);) {
        uintptr_t target = 0;

        if (strncmp(slot.name, "GOMP_", strlen("GOMP_")) == 0 ||
            strncmp(slot.name, "omp_get_", strlen("omp_get_")) == 0)
            memcpy(&target, slot.word, sizeof target);
        if (target && !object_holds(caller, target) && !shim_holds(target))
            return target;
    }
    return 0;
}

/* Looks in an object and what it depends on. The program's scope is the global one, which begins with the shim. */
static uintptr_t entry_in_scope(const struct object *object)
{
    void *handle = *object->path ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    uintptr_t entry = handle ? (uintptr_t)dlsym(handle, "GOMP_barrier") : 0;

    if (handle)
        dlclose(handle);
    return shim_holds(entry) ? 0 : entry;
}

/* Returns an address in the caller's runtime, or 0. What is bound comes first: another copy may have joined the
 * global scope since. */
static uintptr_t locate_runtime(const struct object *caller)
{
    struct object target = object_at(bound_entry(caller));
    uintptr_t entry = entry_in_scope(&target);

    entry = entry ? entry : (uintptr_t)dlsym(RTLD_NEXT, "GOMP_barrier");
    return entry ? entry : entry_in_scope(caller);
}

static void look_up(void *handle, const char *name, void (**entry)(void))
{
    void *symbol = dlsym(handle, name);

    memcpy(entry, &symbol, sizeof symbol);
}

/* Every entry is looked up now, since a member cannot use the loader while a constructor runs its region.
 * The handle is kept, so that the entries stay valid. */
static const struct gomp_runtime *open_runtime(uintptr_t address)
{
    const struct binding *known = find_binding(address);

    if (known && known->unloads == FOR_GOOD)
        return known->runtime;

    struct object object = object_at(address);
    void *handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
    struct gomp_runtime *runtime = allocate(sizeof *runtime);

#define X(name) look_up(handle ? handle : RTLD_NEXT, #name, &runtime->name);
    GOMP_ENTRIES(X)
#undef X
    add_binding(object, FOR_GOOD, runtime);
    return runtime;
}

static const struct gomp_runtime *bind_caller(uintptr_t address)
{
    int saved_errno = errno;
    struct object caller = object_at(address);
    uintptr_t entry = locate_runtime(&caller);
    const struct gomp_runtime *runtime = entry ? open_runtime(entry) : NULL;

    if (caller.end)
        add_binding(caller, objects_unloaded(), runtime);
    dlerror(); /* the program must not find our failed look-ups there */
    errno = saved_errno;
    return runtime;
}

/* After a tail call, the return address may be in code that knows nothing of OpenMP. */
static const struct gomp_runtime *likeliest_runtime(void)
{
    const struct gomp_hooks *adapter = binding_hooks();
    const struct gomp_runtime *runtime = adapter ? adapter->current_runtime() : NULL;

    for (const struct binding *binding = newest_binding(); binding && !runtime; binding = binding->next)
        runtime = binding->runtime;
    return runtime;
}

static const struct gomp_runtime *any_loaded_runtime(void)
{
    const struct gomp_runtime *runtime = NULL;

    for (const struct link_map *object = _r_debug.r_map; object && !runtime; object = object->l_next)
        runtime = bind_caller((uintptr_t)object->l_ld);
    return runtime;
}

const struct gomp_runtime *binding_runtime(uintptr_t address)
{
    const struct binding *binding = find_binding(address);
    const struct gomp_runtime *runtime = binding ? binding->runtime : bind_caller(address);

    runtime = runtime ? runtime : likeliest_runtime();
    runtime = runtime ? runtime : any_loaded_runtime();
    if (!runtime)
        give_up("no runtime is loaded; link the program with -fopenmp");
    return runtime;
}

static void load_adapter(void)
{
    int saved_errno = errno;
    const struct gomp_hooks *(*start)(void);
    void *handle = shim_open_beside(ADAPTER), *symbol = handle ? dlsym(handle, "lapse_gomp_start") : NULL;

    memcpy(&start, &symbol, sizeof symbol);
    if (start) {
        add_binding(object_at((uintptr_t)symbol), FOR_GOOD, NULL);
        /* Pairs with the acquire in binding_hooks(). */
        atomic_store_explicit(&hooks, start(), memory_order_release);
    }
    dlerror();
    errno = saved_errno;
}

void binding_refresh(void)
{
    uint64_t now = objects_unloaded();

    /* Relaxed: see find_binding(). Stored only when it changes, since every member reads this cache line. */
    if (atomic_load_explicit(&unloads, memory_order_relaxed) != now)
        atomic_store_explicit(&unloads, now, memory_order_relaxed);
    /* Threads that race here all load the adapter, which starts once. Pairs with the release below. */
    if (!atomic_load_explicit(&adapter_tried, memory_order_acquire)) {
        load_adapter();
        atomic_store_explicit(&adapter_tried, true, memory_order_release);
    }
}

const struct gomp_hooks *binding_hooks(void)
{
    /* Pairs with the release in load_adapter(). */
    return atomic_load_explicit(&hooks, memory_order_acquire);
}
