/* The two functions that -finstrument-functions calls. The first call loads the adapter, and later ones jump to it. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "adapter.h"
#include "preload/shim.h"

typedef void compilers_hook(uintptr_t function, uintptr_t returns_to);

const struct functions_adapter *_Atomic shim_functions_adapter;

/* NULL until the adapter has been tried. */
static function_hook *_Atomic on_enter, *_Atomic on_leave;

/* The hooks of a library that comes after the shim. Relaxed: they are code that the loader has finished with. */
static compilers_hook *_Atomic next_enter, *_Atomic next_leave;

/* Relaxed: at worst they put off the loading by one call. */
static atomic_bool constructed, called_early;

static _Thread_local __attribute__((tls_model("initial-exec"))) bool loading;

static const struct functions_adapter *adapter(void)
{
    /* Pairs with the release in load_adapter(). */
    return atomic_load_explicit(&shim_functions_adapter, memory_order_acquire);
}

static void pass_on(compilers_hook *_Atomic *slot, uintptr_t function, uintptr_t returns_to)
{
    compilers_hook *next = atomic_load_explicit(slot, memory_order_relaxed);

    if (next)
        next(function, returns_to);
}

static void enter_and_pass_on(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site)
{
    if (adapter())
        adapter()->enter(function, returns_to, stack, hook_site);
    pass_on(&next_enter, function, returns_to);
}

static void leave_and_pass_on(uintptr_t function, uintptr_t returns_to, uintptr_t stack, uintptr_t hook_site)
{
    if (adapter())
        adapter()->leave(function, returns_to, stack, hook_site);
    pass_on(&next_leave, function, returns_to);
}

static bool same_object(uintptr_t one, uintptr_t other)
{
    struct object object = object_at(one);

    return object_holds(&object, other);
}

static uintptr_t in_libc(void)
{
    return (uintptr_t)dlsym(RTLD_NEXT, "gnu_get_libc_version");
}

/* libc's own hooks do nothing. */
static bool find_next_hook(compilers_hook *_Atomic *slot, const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);

    if (!next || same_object(in_libc(), (uintptr_t)next))
        return false;
    atomic_store_explicit(slot, (compilers_hook *)as_function(next), memory_order_relaxed);
    return true;
}

static bool find_next_hooks(void)
{
    bool has_enter = find_next_hook(&next_enter, ENTER_HOOK);

    return find_next_hook(&next_leave, LEAVE_HOOK) || has_enter;
}

/* Threads that race here all load the adapter, which starts once. */
static void load_adapter(void)
{
    bool passes_on = find_next_hooks();
    void *library = shim_open_beside("liblapse-functions.so");
    any_function *start = library ? as_function(dlsym(library, "lapse_functions_start")) : NULL;
    const struct functions_adapter *started = start ? ((__typeof__(lapse_functions_start) *)start)() : NULL;

    if (!start)
        shim_note("Functions are not recorded: %s. See `lapse doctor`.", dlerror());
    /* These pair with the acquires in adapter() and HOOK. */
    atomic_store_explicit(&shim_functions_adapter, started, memory_order_release);
    atomic_store_explicit(&on_leave, started && !passes_on ? started->leave : leave_and_pass_on, memory_order_release);
    atomic_store_explicit(&on_enter, started && !passes_on ? started->enter : enter_and_pass_on, memory_order_release);
    dlerror(); /* our failed searches are not the program's */
}

/* Loading calls malloc, so it must not start inside one that the program brings. After the shim's constructor, the
 * first function of the program itself is main or a constructor. */
static bool may_load_in(uintptr_t function)
{
    struct object allocator = object_at((uintptr_t)dlsym(RTLD_DEFAULT, "malloc"));

    return !object_holds(&allocator, function) || object_holds(&allocator, in_libc()) ||
           (!*allocator.path && atomic_load_explicit(&constructed, memory_order_relaxed));
}

/* The resolver of an indirect function runs before libc has started, and may run before the shim is relocated. */
static bool may_call_libc(void)
{
    static const volatile void *const volatile relocated = &relocated;

    return relocated == &relocated && (environ || atomic_load_explicit(&constructed, memory_order_relaxed));
}

/* `function` is 0 outside any. */
static void try_loading(uintptr_t function)
{
    int saved_errno = errno;

    loading = true;
    if (may_load_in(function)) {
        load_adapter();
    } else {
        find_next_hooks();
        atomic_store_explicit(&called_early, true, memory_order_relaxed);
    }
    loading = false;
    errno = saved_errno;
}

static __attribute__((cold, noinline)) void first_enter(uintptr_t function, uintptr_t returns_to, uintptr_t stack,
                                                        uintptr_t hook_site)
{
    if (may_call_libc() && !loading)
        try_loading(function);
    enter_and_pass_on(function, returns_to, stack, hook_site);
}

#define HOOK(name, symbol, slot, at_first)                                                                      \
    __attribute__((visibility("default"))) void name(uintptr_t function, uintptr_t returns_to) __asm__(symbol); \
    void name(uintptr_t function, uintptr_t returns_to)                                                         \
    {                                                                                                           \
        /* Pairs with the releases in load_adapter(). */                                                        \
        function_hook *hook = atomic_load_explicit(&(slot), memory_order_acquire);                              \
                                                                                                                \
        if (likely(hook))                                                                                       \
            hook(function, returns_to, CALLERS_STACK, RETURN_ADDRESS);                                          \
        else                                                                                                    \
            at_first(function, returns_to, CALLERS_STACK, RETURN_ADDRESS);                                      \
    }

HOOK(shim_enter, ENTER_HOOK, on_enter, first_enter)
HOOK(shim_leave, LEAVE_HOOK, on_leave, leave_and_pass_on)

__attribute__((constructor)) static void load_if_put_off(void)
{
    atomic_store_explicit(&constructed, true, memory_order_relaxed);
    if (atomic_load_explicit(&called_early, memory_order_relaxed))
        try_loading(0);
}

__attribute__((destructor)) static void explain_hidden_hooks(void)
{
    void *rival = adapter() ? NULL : shim_find_before(ENTER_HOOK);

    if (rival)
        shim_note("Functions are not recorded: %s defines " ENTER_HOOK " itself, and comes before lapse. Hooks in a "
                  "shared library that the program links to get every call, and so does lapse.",
                  shim_file_of(rival));
}
