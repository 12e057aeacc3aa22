/* Chooses the adapter for the MPI that the process has loaded. An adapter is linked to no MPI, so it brings none in. */
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>

#include "shim.h"

/* A name alone is not enough: Open MPI 1.10 was libmpi.so.12 too. */
static const struct abi {
    char soname[16], own_symbol[24], adapter[24];
} abis[] = {
    {"libmpi.so.40", "ompi_mpi_comm_world", "liblapse-openmpi.so"},
    {"libmpi.so.12", "MPIR_Dup_fn", "liblapse-mpich.so"},
    {"libmpich.so.12", "MPIR_Dup_fn", "liblapse-mpich.so"},
};

/* A library's PMPI_Init stands for it. The first MPI to be called is the one recorded. */
static void *_Atomic chosen_init;
static const struct mpi_adapter *adapter;

static const struct abi *abi_of(const void *init)
{
    for (const struct abi *abi = abis; abi < abis + sizeof abis / sizeof *abis; abi++)
        if (shim_find_in(abi->soname, "PMPI_Init") == init && shim_find_in(abi->soname, abi->own_symbol))
            return abi;
    return NULL;
}

static void load_adapter(void)
{
    /* Relaxed: this thread has set it or seen it set, and it never changes again. */
    void *init = atomic_load_explicit(&chosen_init, memory_order_relaxed);
    const struct abi *abi = abi_of(init);

    if (!abi) {
        shim_note("MPI is not recorded: %s has the binary interface of neither Open MPI 3 to 5 nor MPICH.",
                  shim_file_of(init));
        return;
    }
    /* The adapter looks for MPI among the global symbols. */
    dlopen(abi->soname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);

    void *library = shim_open_beside(abi->adapter);

    adapter = library ? dlsym(library, "lapse_mpi_adapter") : NULL;
    if (!adapter) {
        shim_note("MPI is not recorded: %s. Build lapse with the headers of this MPI installed.", dlerror());
        return;
    }
    shim_note_rival();
    adapter->start(!shim_rival_finalizes());
}

static bool choose(void *init)
{
    void *earlier = NULL;

    /* Relaxed: pthread_once() orders all that follows from the choice. */
    return atomic_compare_exchange_strong_explicit(&chosen_init, &earlier, init, memory_order_relaxed,
                                                   memory_order_relaxed) ||
           earlier == init;
}

any_function *shim_wrap(enum call call, enum language language, void *next)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    void *init = shim_find_in(shim_file_of(next), "PMPI_Init");

    if (!init || !choose(init)) {
        shim_note("MPI calls to %s are not recorded: %s.", shim_file_of(next),
                  init ? "the process called another MPI first" : "it has no profiling interface (PMPI)");
        return as_function(next);
    }
    pthread_once(&once, load_adapter);
    return adapter ? adapter->wrap(call, language, as_function(next)) : as_function(next);
}

static int is_named_as_mpi(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size, (void)context;
    return strstr(object->dlpi_name, "/libmpi.so") || strstr(object->dlpi_name, "/libmpich.so");
}

/* Every process runs this, so one without MPI leaves after a look at the names of its libraries. */
__attribute__((destructor)) static void explain_unseen_mpi(void)
{
    /* Relaxed: a call that races with exit may go either way. */
    if (atomic_load_explicit(&chosen_init, memory_order_relaxed) || !dl_iterate_phdr(is_named_as_mpi, NULL))
        return;

    any_function *initialized = as_function(shim_find_next("PMPI_Initialized", NULL));
    int flag = 0;

    if (initialized && ((int (*)(int *))initialized)(&flag) == 0 && flag && !shim_note_rival())
        shim_note("MPI is not recorded: the program reached it through dlsym() or by names that lapse does not wrap.");
}
