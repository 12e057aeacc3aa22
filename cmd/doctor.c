#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "cli.h"
#include "energy/sensors.h"
#include "export/module.h"
#include "launch/adapters.h"
#include "launch/cuda.h"
#include "launch/orphans.h"
#include "os/counter.h"
#include "os/rate.h"
#include "os/shared.h"
#include "profile/demangle.h"
#include "report/units.h"
#include "runtime/variables.h"

#define READS 2000
#define ROUNDS 5
#define LITTLE_ROOM_BYTES (UINT64_C(128) << 20)

static const char help[] = "Usage: lapse doctor\n\n"
                           "Checks the clock, shared memory, energy sensors, the adapters and the LAPSE_* variables,\n"
                           "and says how to mend what is wrong. Exits with 1 if anything is.\n\n"
                           "Example:\n"
                           "  srun -n 1 lapse doctor      check a compute node rather than the login node\n";

static bool found_problem;

static void fine(const char *topic, const char *finding)
{
    cli_print("ok       %-14s %s", topic, finding);
}

static void advise(const char *topic, const char *finding, const char *cure, bool problem)
{
    cli_print("%-8s %-14s %s", problem ? "PROBLEM" : "note", topic, finding);
    if (cure)
        cli_print("%-23s %s", "", cure);
    found_problem |= problem;
}

enum reading {
    READ_BARE,
    READ_ORDERED,
    READ_SYSTEM
};

static double read_cost_ns(enum reading reading)
{
    uint64_t least_ns = UINT64_MAX;

    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start_ns = clock_now_ns();

        for (int read = 0; read < READS; read++) {
            if (reading == READ_ORDERED)
                counter_fence();
            (void)(reading == READ_SYSTEM ? clock_now_ns() : counter_read());
        }
        uint64_t took_ns = clock_now_ns() - start_ns;

        least_ns = LESSER(least_ns, took_ns);
    }
    return (double)least_ns / READS;
}

static void check_clock(void)
{
    char finding[256];
    enum clock_source source = clock_best_source();
    uint64_t rate = rate_estimate(source);

    if (source == CLOCK_SOURCE_SYSTEM || rate == 0) {
        snprintf(finding, sizeof finding, "no counter that the kernel trusts; the system clock takes %.0f ns a read",
                 read_cost_ns(READ_SYSTEM));
        advise("clock", finding, "Times are right, but a span costs more. `dmesg | grep -i clocksource` may say why.",
               false);
        return;
    }
    snprintf(finding, sizeof finding,
             "%s at %.0f MHz; a read takes %.0f ns bare, %.0f ns ordered, %.0f ns by the system",
             source == CLOCK_SOURCE_TSC ? "TSC" : "Arm counter", 1000.0 * (double)RATE_ONE / (double)rate,
             read_cost_ns(READ_BARE), read_cost_ns(READ_ORDERED), read_cost_ns(READ_SYSTEM));
    fine("clock", finding);
}

static void check_shared_memory(const char *root)
{
    static const char cure[] = "Set LAPSE_SHM_DIR to a tmpfs with room; in Docker, raise --shm-size.";
    char folder[PATH_MAX], finding[PATH_MAX + 256];
    struct statfs system;
    struct rlimit limit;
    int error = shared_folder(root, true, folder);

    if (error || statfs(folder, &system) != 0) {
        snprintf(finding, sizeof finding, "%s: %s, so a killed program loses its profile", folder,
                 error == -EPERM ? "others own it or may enter it" : strerror(error ? -error : errno));
        advise("shared memory", finding, error == -EPERM ? "Remove it, or set LAPSE_SHM_DIR." : cure, true);
        return;
    }
    uint64_t free_bytes = (uint64_t)system.f_bavail * (uint64_t)system.f_bsize;
    bool unlimited = system.f_blocks == 0;

    snprintf(finding, sizeof finding, "%s, %s free%s", folder,
             unlimited ? "all memory" : say_bytes((double)free_bytes).text,
             system.f_type == TMPFS_MAGIC ? "" : ", is on a disk, whose write-back slows the program");
    if (system.f_type != TMPFS_MAGIC || (!unlimited && free_bytes < LITTLE_ROOM_BYTES))
        advise("shared memory", finding, cure, !unlimited && free_bytes < FIRST_EXTENT_BLOCKS * BLOCK_BYTES);
    else
        fine("shared memory", finding);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < SEGMENT_MAX_BLOCKS * BLOCK_BYTES) {
        snprintf(finding, sizeof finding, "files are limited to %s, and so is each process's shared memory",
                 say_bytes((double)limit.rlim_cur).text);
        advise("file size", finding, "Raise it with: ulimit -f unlimited",
               limit.rlim_cur < FIRST_EXTENT_BLOCKS * BLOCK_BYTES);
    }
}

static void check_recordings(struct orphans *orphans)
{
    char finding[128];

    if (orphans_find(orphans, 0) != 0)
        return; /* the check of the folder has said why */
    snprintf(finding, sizeof finding, "%zu running, %zu left by programs that are gone", orphans->live,
             orphans_count(orphans));
    if (orphans_count(orphans) > 0)
        advise("recordings", finding, "Save them with: lapse recover", false);
    else
        fine("recordings", finding);
}

static void check_adapter(const char *runtime, const char *file, const char *rival)
{
    char path[PATH_MAX], finding[PATH_MAX + 64];

    if (!adapter_path(file, path)) {
        snprintf(finding, sizeof finding, "%s is missing", path);
        advise(runtime, finding, "Install lapse whole, with: cmake --install", true);
    } else if (rival) {
        snprintf(finding, sizeof finding, "%s names another tool, and %s loads only one", rival, runtime);
        advise(runtime, finding, "Unset it to profile with lapse.", true);
    } else {
        fine(runtime, path);
    }
}

static void check_adapters(void)
{
    char path[PATH_MAX], finding[PATH_MAX + 64];

    check_adapter("Kokkos", KOKKOS_ADAPTER, adapters_rival_kokkos_tool());
    check_adapter("OpenMP", OPENMP_ADAPTER, adapters_rival_openmp_tool());
    check_adapter("llama.cpp", LLAMA_ADAPTER, NULL);
    check_adapter("functions", FUNCTIONS_ADAPTER, NULL);
    check_adapter("symbols", NAMES_PROGRAM, NULL);
    if (!adapter_path(PRELOAD_SHIM, path) || strchr(path, ':')) {
        snprintf(finding, sizeof finding, "%s is missing, or has a colon in its path", path);
        advise("preload", finding,
               "MPI, OpenMP and Kokkos before 3.7 need it. Install lapse whole, under a path with no colon.", true);
    } else {
        fine("preload", path);
    }
    if (demangler_is_present())
        fine("C++ names", "demangled");
    else
        advise("C++ names", "left mangled, because lapse was built without a C++ runtime",
               "Install g++ and build again.", false);
}

static void check_built(const char *part, bool built, const char *finding, const char *package)
{
    char cure[128];

    snprintf(cure, sizeof cure, "Install %s (Debian's name), and build again.", package);
    if (built)
        fine(part, finding);
    else
        advise(part, "was not built", cure, false);
}

static void check_optional(const char *part, const char *file, const char *package)
{
    char path[PATH_MAX];

    check_built(part, adapter_path(file, path), path, package);
}

static void check_energy(void)
{
    struct sensors sensors = {0};
    struct buffer names = {0};

    sensors_find(&sensors);
    for (size_t index = 0; index < sensors_count(&sensors); index++)
        buffer_printf(&names, "%s%s", index > 0 ? ", " : "", sensor_at(&sensors, index)->name);
    if (names.length > 0)
        fine("energy", buffer_text(&names));
    for (size_t at = 0; at < sensors.notes.length; at += strlen(sensors.notes.bytes + at) + 1)
        advise("energy", sensors.notes.bytes + at, NULL, false);
    buffer_free(&names);
    sensors_close(&sensors);
}

static bool variables_are_fine = true;

static void complain_of_variable(const char *sentence)
{
    variables_are_fine = false;
    advise("variables", sentence, NULL, true);
}

static int doctor(char **arguments)
{
    struct orphans orphans = {0};

    cli_parse(&doctor_command, arguments, &(struct cli_option){0}, false);
    if (arguments[0])
        cli_misuse(&doctor_command, "doctor takes no arguments");
    variable_shared_root(orphans.root);
    check_clock();
    check_shared_memory(orphans.root);
    check_recordings(&orphans);
    check_energy();
    check_adapters();
    check_built("line numbers", BUILT_WITH_LIBDW, "read with libdw, where it is installed", "libdw-dev");
    check_built("LLVM's OpenMP", BUILT_WITH_OMPT, "recorded through OMPT", "libomp-dev");
    check_optional("Open MPI", OPENMPI_ADAPTER, "libopenmpi-dev and pkgconf");
    check_optional("MPICH", MPICH_ADAPTER, "libmpich-dev and pkgconf");
    check_built("PMIx roll call", BUILT_WITH_PMIX, "finds the ranks that run under lapse", "libpmix-dev");
    cuda_examine(fine, advise);
    check_optional("lapse top", TOP_PROGRAM, TOP_PACKAGE);
    check_optional("lapse serve", SERVE_PROGRAM, SERVE_PACKAGE);
    check_optional(gzip_part.title, gzip_part.file, gzip_part.package);
    check_optional(sqlite_part.title, sqlite_part.file, sqlite_part.package);
    check_optional(otf2_part.title, otf2_part.file, otf2_part.package);
    variables_check(complain_of_variable);
    if (variables_are_fine)
        fine("variables", "no LAPSE_* variable is mistyped");
    buffer_free(&orphans.runs);
    return cli_finish(found_problem ? STATUS_FAILED : 0);
}

const struct command doctor_command = {
    .name = "doctor", .summary = "check that this machine is ready to record", .help = help, .run = doctor};
