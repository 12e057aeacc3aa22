/* The calls of libc that leave functions without returning, or take their code away. Until an instrumented function
 * has run, each only passes its call on. */
#include <stdatomic.h>

#include "adapter.h"
#include "preload/shim.h"

#define WRAPPED(X) X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk) X(setcontext) X(swapcontext) X(dlclose)

/* Relaxed: they point to code that the loader has finished with. */
#define X(name) static any_function *_Atomic next_##name;
WRAPPED(X)
#undef X

static any_function *next_of(any_function *_Atomic *slot, const char *name)
{
    any_function *next = atomic_load_explicit(slot, memory_order_relaxed);

    if (unlikely(!next)) {
        next = as_function(dlsym(RTLD_NEXT, name));
        atomic_store_explicit(slot, next, memory_order_relaxed);
    }
    return next;
}

#define NEXT(name) ((__typeof__(shim_##name) *)next_of(&next_##name, #name))

/* Pairs with the release in load_adapter(). */
#define ADAPTER atomic_load_explicit(&shim_functions_adapter, memory_order_acquire)

/* Named by a label, since _FORTIFY_SOURCE redirects the plain names. */
#define WRAPPER(type, name, parameters)                                                \
    __attribute__((visibility("default"))) type shim_##name parameters __asm__(#name); \
    type shim_##name parameters

#define WRAP_LONGJMP(name)                                          \
    WRAPPER(void, name, (struct __jmp_buf_tag * target, int value)) \
    {                                                               \
        if (ADAPTER)                                                \
            ADAPTER->before_longjmp(target);                        \
        NEXT(name)(target, value);                                  \
    }

WRAP_LONGJMP(longjmp)
WRAP_LONGJMP(_longjmp)
WRAP_LONGJMP(siglongjmp)
WRAP_LONGJMP(__longjmp_chk)

WRAPPER(int, setcontext, (const ucontext_t *target))
{
    if (ADAPTER)
        ADAPTER->before_setcontext(target);
    return NEXT(setcontext)(target);
}

WRAPPER(int, swapcontext, (ucontext_t * from, const ucontext_t *to))
{
    return ADAPTER ? ADAPTER->swapcontext(from, to, NEXT(swapcontext)) : NEXT(swapcontext)(from, to);
}

WRAPPER(int, dlclose, (void *handle))
{
    int result = NEXT(dlclose)(handle);

    if (ADAPTER)
        ADAPTER->after_dlclose();
    return result;
}

/* Not left to the first call, which may be in a signal handler. */
__attribute__((constructor)) static void find_next_functions(void)
{
#define X(name) next_of(&next_##name, #name);
    WRAPPED(X)
#undef X
}
