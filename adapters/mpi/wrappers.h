/* What the wrappers of an adapter share. */
#ifndef LAPSE_ADAPTERS_MPI_WRAPPERS_H
#define LAPSE_ADAPTERS_MPI_WRAPPERS_H

#include <stdatomic.h>

#include <lapse/lapse.h>

#include "binding.h"

/* Set before the shim learns of the wrapper, which orders them. Atomic only since threads may set them alike at once.
 */
struct link {
    any_function *_Atomic next;
    lapse_site *_Atomic site;
};

extern __attribute__((visibility("hidden"))) struct link links[CALLS][LANGUAGES];

#define LINKED(Name, language, field) atomic_load_explicit(&links[CALL_##Name][language].field, memory_order_relaxed)
#define CALL_NEXT(Name, language, ...) ((int (*)(WORDS(__VA_ARGS__)))LINKED(Name, language, next))(__VA_ARGS__)

/* Only a thread's outermost call counts: MPICH's Fortran calls its C, and MPI-IO and other tools make calls too. */
extern __attribute__((visibility("hidden"), tls_model("initial-exec"))) _Thread_local bool inside_mpi;

static inline void leave_mpi(const bool *entered)
{
    (void)entered;
    inside_mpi = false;
}

/* A span to the end of the block, even if an error handler throws. It is LAPSE_SCOPE for a site that is made already,
 * and spares the two calls that lapse_scope_begin() and lapse_scope_end() would add. */
#define SPAN(Name, language)                                                            \
    __attribute__((cleanup(leave_mpi), unused)) const bool entered = inside_mpi = true; \
    LAPSE_IMPL_HOLD(0, LAPSE_IMPL_CALLS->scope_begin(LINKED(Name, language, site)))

/* ---- lifetime.c ---- */

void lifetime_start(bool may_finalize);

#define TIMED(...)
#define SIZED(...)
#define RECEIVING(...)
#define NAMING(...)
#define LIFETIME(Name, name, in_c, in_fortran) \
    int c_##name(WORDS in_c);                  \
    void f77_##name(WORDS in_fortran);         \
    void f08_##name(WORDS in_fortran);
#include "calls.def"

#endif
