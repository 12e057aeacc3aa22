/* Other tools that wrap MPI. One that comes after the shim gets every call from it; one before it hides calls. */
#include "shim.h"

/* MPI's own libraries, unlike a tool, define the profiling names as well. */
static bool is_tool(const void *function)
{
    static const char *const profiling_names[] = {"PMPI_Init", "pmpi_init_", "pmpi_init_f08_"};
    const char *file = shim_file_of(function);

    for (size_t index = 0; index < sizeof profiling_names / sizeof *profiling_names; index++)
        if (strcmp(shim_file_of(shim_find_in(file, profiling_names[index])), file) == 0)
            return false;
    return true;
}

bool shim_rival_finalizes(void)
{
    static const char *const symbols[] = {"MPI_Finalize", "mpi_finalize_", "mpi_finalize_f08_"};

    for (size_t index = 0; index < sizeof symbols / sizeof *symbols; index++) {
        void *next = dlsym(RTLD_NEXT, symbols[index]);

        if (shim_find_before(symbols[index]) || (next && is_tool(next)))
            return true;
    }
    return false;
}

bool shim_note_rival(void)
{
    /* Not pointers, which would be relocated at the start of every process. */
    static const char symbols[][sizeof "mpi_file_write_ordered_begin_"] = {
#define TIMED(Name, name, ...) "MPI_" #Name, "mpi_" #name "_",
#define SIZED TIMED
#define RECEIVING TIMED
#define NAMING TIMED
#define LIFETIME TIMED
#include "calls.def"
    };

    for (size_t index = 0; index < sizeof symbols / sizeof *symbols; index++) {
        void *rival = shim_find_before(symbols[index]);

        if (rival) {
            shim_note("Some MPI calls are not recorded: %s defines %s itself, and comes before lapse. To record the "
                      "calls that a tool wraps, link it to the program as a shared library.",
                      shim_file_of(rival), symbols[index]);
            return true;
        }
    }
    return false;
}
