/* MPI's functions as the shim exports them. Each finds its target at its first call, and from then on is one jump. */
#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

#include "shim.h"

/* What a call returns in a process that has no MPI. Success is 0 in every MPI. */
#define NO_MPI 1

/* The loader binds a program's references to a library's oldest version even if that is hidden, but dlsym() passes over
 * it. So a program that asks dlsym() whether it has MPI gets the true answer. */
#define EXPORT(symbol, parameters)                                                    \
    __attribute__((visibility("default"))) int lapse_shim_##symbol(WORDS parameters); \
    __asm__(".symver lapse_shim_" #symbol ", " #symbol "@LAPSE_MPI");                 \
    int lapse_shim_##symbol(WORDS parameters)

/* The first call has a function of its own, so that later ones save no registers. */
#define ENTRY(symbol, call, language, parameters, without_mpi)                                                  \
    static any_function *_Atomic target_##symbol;                                                               \
    static __attribute__((cold, noinline)) int first_##symbol(WORDS parameters)                                 \
    {                                                                                                           \
        any_function *target = resolve(&target_##symbol, #symbol, call, language, CALLER);                      \
        return target ? ((int (*)(WORDS parameters))target)(LIST parameters) : (without_mpi);                   \
    }                                                                                                           \
    EXPORT(symbol, parameters)                                                                                  \
    {                                                                                                           \
        /* Pairs with the release in resolve(). */                                                              \
        any_function *target = atomic_load_explicit(&target_##symbol, memory_order_acquire);                    \
        return target ? ((int (*)(WORDS parameters))target)(LIST parameters) : first_##symbol(LIST parameters); \
    }

/* The program, where the entry ends in a tail call. If not, the search for the target only starts elsewhere. */
#define CALLER __builtin_return_address(0)

/* Returns NULL while the process has no such function. It may load one later. */
static any_function *resolve(any_function *_Atomic *slot, const char *symbol, enum call call, enum language language,
                             const void *caller)
{
    int saved_errno = errno;
    void *next = shim_find_next(symbol, caller);
    any_function *target = next && call != CALLS ? shim_wrap(call, language, next) : as_function(next);

    /* Pairs with the acquire in ENTRY: a wrapper is ready before it is called. */
    atomic_store_explicit(slot, target, memory_order_release);
    dlerror(); /* our failed searches are not the program's */
    errno = saved_errno;
    return target;
}

static int answer(int *result, int value)
{
    if (result)
        *result = value;
    return 0;
}

#define ENTRIES(Name, name, in_c, in_fortran)                                                                        \
    ENTRY(MPI_##Name, CALL_##Name, LANGUAGE_C, in_c, CALL_##Name == CALL_Finalized ? answer(FIRST in_c, 0) : NO_MPI) \
    ENTRY(mpi_##name##_, CALL_##Name, LANGUAGE_F77, in_fortran, answer(error, NO_MPI))                               \
    ENTRY(mpi_##name##_f08_, CALL_##Name, LANGUAGE_F08, in_fortran, answer(error, NO_MPI))
#define FIRST(...) FIRST_OF(__VA_ARGS__, )
#define FIRST_OF(first, ...) first

#define TIMED(Name, name, kind, parameters) ENTRIES(Name, name, parameters, (LIST parameters, error))
#define SIZED(Name, name, kind, parameters, bytes) TIMED(Name, name, kind, parameters)
#define RECEIVING SIZED
#define NAMING(Name, name, kind, parameters, unseen) \
    ENTRIES(Name, name, parameters, (LIST parameters, error, LIST unseen))
#define LIFETIME ENTRIES
#include "calls.def"

/* Never recorded. Where preload/weak_needs.c cannot clear a weak reference to one of the above, these come next. */
ENTRY(MPI_Initialized, CALLS, LANGUAGE_C, (flag), answer(flag, 0))
ENTRY(MPI_Comm_rank, CALLS, LANGUAGE_C, (comm, rank), answer(rank, 0))
ENTRY(MPI_Comm_size, CALLS, LANGUAGE_C, (comm, size), answer(size, 1))
