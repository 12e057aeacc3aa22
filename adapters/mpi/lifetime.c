/* The calls that start and end MPI, which in every language go through job.h. */
#include <mpi.h>

#include "job.h"
#include "wrappers.h"

/* job_finalize() calls PMPI_Finalize, and so would hide the end of MPI from another tool. */
static bool job_may_finalize;

/* Whether job.h saw MPI start. MPI_Finalized may be called on any thread at any time. */
static atomic_bool job_started;

void lifetime_start(bool may_finalize)
{
    job_may_finalize = may_finalize;
    if (!may_finalize)
        lapse_note("Another tool wraps MPI_Finalize, so lapse leaves that call to it and does not gather the ranks.");
}

static bool in_job(void)
{
    /* Pairs with the release in after_init(). */
    return atomic_load_explicit(&job_started, memory_order_acquire);
}

static void before_init(void)
{
    if (job_may_finalize)
        job_before_init();
}

static int after_init(int result)
{
    if (job_may_finalize && result == MPI_SUCCESS) {
        job_after_init();
        /* Pairs with the acquire in in_job(). */
        atomic_store_explicit(&job_started, true, memory_order_release);
    }
    return result;
}

static void before_abort(void)
{
    /* MPICH's Fortran comes through here a second time, as C. */
    static _Thread_local bool told;

    if (in_job() && !told)
        job_before_abort();
    told = true;
}

int c_init(word argc, word argv)
{
    if (inside_mpi)
        return CALL_NEXT(Init, LANGUAGE_C, argc, argv);

    SPAN(Init, LANGUAGE_C);
    before_init();
    return after_init(CALL_NEXT(Init, LANGUAGE_C, argc, argv));
}

int c_init_thread(word argc, word argv, word wanted, word given)
{
    if (inside_mpi)
        return CALL_NEXT(Init_thread, LANGUAGE_C, argc, argv, wanted, given);

    SPAN(Init_thread, LANGUAGE_C);
    before_init();
    return after_init(CALL_NEXT(Init_thread, LANGUAGE_C, argc, argv, wanted, given));
}

int c_finalize(word unused)
{
    if (inside_mpi)
        return CALL_NEXT(Finalize, LANGUAGE_C, unused);

    SPAN(Finalize, LANGUAGE_C);
    return in_job() ? job_finalize() : CALL_NEXT(Finalize, LANGUAGE_C, unused);
}

int c_finalized(word flag)
{
    return in_job() ? job_finalized(flag) : CALL_NEXT(Finalized, LANGUAGE_C, flag);
}

int c_abort(word comm, word code)
{
    before_abort();
    return CALL_NEXT(Abort, LANGUAGE_C, comm, code);
}

static void set_error(MPI_Fint *error, int result)
{
    if (error)
        *error = result;
}

/* Both of Fortran's interfaces, which differ only in that mpi_f08 lets the caller leave `error` out. */
#define FORTRAN_LIFETIME(prefix, language)                         \
    void prefix##_init(word error)                                 \
    {                                                              \
        MPI_Fint result = MPI_SUCCESS;                             \
        word into = &result;                                       \
        SPAN(Init, language);                                      \
        before_init();                                             \
        CALL_NEXT(Init, language, into);                           \
        set_error(error, after_init(result));                      \
    }                                                              \
    void prefix##_init_thread(word wanted, word given, word error) \
    {                                                              \
        MPI_Fint result = MPI_SUCCESS;                             \
        word into = &result;                                       \
        SPAN(Init_thread, language);                               \
        before_init();                                             \
        CALL_NEXT(Init_thread, language, wanted, given, into);     \
        set_error(error, after_init(result));                      \
    }                                                              \
    void prefix##_finalize(word error)                             \
    {                                                              \
        SPAN(Finalize, language);                                  \
        if (in_job())                                              \
            set_error(error, job_finalize());                      \
        else                                                       \
            CALL_NEXT(Finalize, language, error);                  \
    }                                                              \
    void prefix##_finalized(word flag, word error)                 \
    {                                                              \
        if (in_job())                                              \
            set_error(error, job_finalized(flag));                 \
        else                                                       \
            CALL_NEXT(Finalized, language, flag, error);           \
    }                                                              \
    void prefix##_abort(word comm, word code, word error)          \
    {                                                              \
        before_abort();                                            \
        CALL_NEXT(Abort, language, comm, code, error);             \
    }

FORTRAN_LIFETIME(f77, LANGUAGE_F77)
FORTRAN_LIFETIME(f08, LANGUAGE_F08)
