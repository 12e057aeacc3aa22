/* The wrappers, made from calls.def. Each passes its arguments to the function that the program would have called, in
 * the same language, so Fortran's MPI_IN_PLACE and MPI_BOTTOM need no translation. */
#include "wrappers.h"

#include "bytes.h"

#if !defined(MPICH_VERSION) && !(defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 3 && OMPI_MAJOR_VERSION <= 5)
#error "shim_choice.c does not know the binary interface of this mpi.h"
#endif

struct link links[CALLS][LANGUAGES];
_Thread_local bool inside_mpi __attribute__((tls_model("initial-exec")));

static inline void add_bytes(uint64_t bytes)
{
    if (bytes)
        lapse_work(bytes);
}

#define ZERO(parameter) 0
#define ZEROS(...) EACH(ZERO, __VA_ARGS__)
#define EXPANDED_CALL_NEXT(...) CALL_NEXT(__VA_ARGS__)

#define C_WRAPPER(Name, name, parameters, before, after)                                              \
    _Static_assert(sizeof(PMPI_##Name(ZEROS parameters)), "the row has as many parameters as mpi.h"); \
    static int c_##name(WORDS parameters)                                                             \
    {                                                                                                 \
        __attribute__((unused)) const bool fortran = false;                                           \
        if (inside_mpi)                                                                               \
            return EXPANDED_CALL_NEXT(Name, LANGUAGE_C, LIST parameters);                             \
        before;                                                                                       \
        SPAN(Name, LANGUAGE_C);                                                                       \
        int result = EXPANDED_CALL_NEXT(Name, LANGUAGE_C, LIST parameters);                           \
        if (result == MPI_SUCCESS)                                                                    \
            add_bytes(after);                                                                         \
        return result;                                                                                \
    }

/* mpi_f08 lets the caller leave `error` out. */
#define FORTRAN_WRAPPER(Name, function, language, parameters, before, after) \
    static void function(WORDS parameters)                                   \
    {                                                                        \
        __attribute__((unused)) const bool fortran = true;                   \
        MPI_Fint spare_error = MPI_SUCCESS;                                  \
        if (inside_mpi) {                                                    \
            EXPANDED_CALL_NEXT(Name, language, LIST parameters);             \
            return;                                                          \
        }                                                                    \
        error = error ? error : &spare_error;                                \
        before;                                                              \
        SPAN(Name, language);                                                \
        EXPANDED_CALL_NEXT(Name, language, LIST parameters);                 \
        if (*(MPI_Fint *)error == MPI_SUCCESS)                               \
            add_bytes(after);                                                \
    }

#define WRAPPERS(Name, name, in_c, in_fortran, before, after)                  \
    C_WRAPPER(Name, name, in_c, before, after)                                 \
    FORTRAN_WRAPPER(Name, f77_##name, LANGUAGE_F77, in_fortran, before, after) \
    FORTRAN_WRAPPER(Name, f08_##name, LANGUAGE_F08, in_fortran, before, after)

/* A status of our own stands in for MPI_STATUS_IGNORE. It has the same size in every language. */
#define KEEP_STATUS                \
    MPI_Status spare_status = {0}; \
    status = status_is_ignored(status, fortran) ? &spare_status : status

#define TIMED(Name, name, kind, parameters) SIZED(Name, name, kind, parameters, 0)
#define SIZED(Name, name, kind, parameters, bytes) WRAPPERS(Name, name, parameters, (LIST parameters, error), , bytes)
#define RECEIVING(Name, name, kind, parameters, bytes) \
    WRAPPERS(Name, name, parameters, (LIST parameters, error), KEEP_STATUS, (bytes) + status_bytes(status, fortran))
#define NAMING(Name, name, kind, parameters, unseen) \
    WRAPPERS(Name, name, parameters, (LIST parameters, error, LIST unseen), , 0)
#define LIFETIME(...)
#include "calls.def"

static const struct row {
    const char *name;
    lapse_kind kind;
    const char *unit;
    any_function *wrappers[LANGUAGES];
} rows[CALLS] = {
#define ROW(Name, name, kind, unit) \
    {"MPI_" #Name, kind, unit, {(any_function *)c_##name, (any_function *)f77_##name, (any_function *)f08_##name}},
#define TIMED(Name, name, kind, ...) ROW(Name, name, LAPSE_##kind, NULL)
#define SIZED(Name, name, kind, ...) ROW(Name, name, LAPSE_##kind, "bytes")
#define RECEIVING SIZED
#define NAMING TIMED
#define LIFETIME(Name, name, ...) ROW(Name, name, LAPSE_DRIVER, NULL)
#include "calls.def"
};

static any_function *wrap(enum call call, enum language language, any_function *next)
{
    const struct row *row = &rows[call];
    lapse_site_options options = {.size = sizeof options, .kind = row->kind, .unit = row->unit, .category = "mpi"};

    /* Relaxed: see struct link. */
    atomic_store_explicit(&links[call][language].next, next, memory_order_relaxed);
    atomic_store_explicit(&links[call][language].site, lapse_site_get(row->name, &options), memory_order_relaxed);
    return row->wrappers[language];
}

const struct mpi_adapter lapse_mpi_adapter = {.start = lifetime_start, .wrap = wrap};
