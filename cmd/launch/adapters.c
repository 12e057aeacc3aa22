#include "launch/adapters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "launch/cuda.h"
#include "runtime/variables.h"

#define KOKKOS_VARIABLE "KOKKOS_TOOLS_LIBS"
#define OLD_KOKKOS_VARIABLE "KOKKOS_PROFILE_LIBRARY"
#define KOKKOS_OPTION "--kokkos-tools-lib"
#define OMPT_VARIABLE "OMP_TOOL_LIBRARIES"

bool adapter_path(const char *name, char path[PATH_MAX])
{
    char self[PATH_MAX] = "", found[PATH_MAX];

    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        self[0] = '\0';
    snprintf(path, PATH_MAX, "%.*s" ADAPTERS_FROM_COMMAND "/%s", (int)(file_base_name(self) - self), self, name);
    if (!realpath(path, found))
        return false;
    memcpy(path, found, strlen(found) + 1);
    return true;
}

bool adapters_names_rival(const char *variable, const char *file)
{
    const char *value = getenv(variable);

    return value && *value && strcmp(file_base_name(value), file) != 0;
}

const char *adapters_rival_kokkos_tool(void)
{
    if (adapters_names_rival(KOKKOS_VARIABLE, KOKKOS_ADAPTER))
        return KOKKOS_VARIABLE;
    return adapters_names_rival(OLD_KOKKOS_VARIABLE, KOKKOS_ADAPTER) ? OLD_KOKKOS_VARIABLE : NULL;
}

const char *adapters_rival_openmp_tool(void)
{
    return adapters_names_rival(OMPT_VARIABLE, OPENMP_ADAPTER) ? OMPT_VARIABLE : NULL;
}

static bool lacked_memory;

static void set_variable(const char *name, const char *value)
{
    lacked_memory |= setenv(name, value, true) != 0;
}

/* What the user set comes first, and so keeps its effect. */
static void append_to_variable(const char *name, const char *addition)
{
    struct buffer value = {0};
    const char *old = getenv(name);

    buffer_printf(&value, "%s%s%s", old ? old : "", old && *old ? ":" : "", addition);
    lacked_memory |= value.failed;
    if (!value.failed)
        set_variable(name, buffer_text(&value));
    buffer_free(&value);
}

static bool preload_shim(void)
{
    char path[PATH_MAX];

    if (!adapter_path(PRELOAD_SHIM, path) || strchr(path, ':'))
        return false;
    if (strchr(path, ' ')) {
        /* The loader splits LD_PRELOAD at spaces, but not its search path. */
        *strrchr(path, '/') = '\0';
        append_to_variable("LD_LIBRARY_PATH", path);
        append_to_variable("LD_PRELOAD", PRELOAD_SHIM);
    } else {
        append_to_variable("LD_PRELOAD", path);
    }
    /* gcc's AddressSanitizer refuses to start behind any preloaded library. */
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

static void arrange_kokkos(char *const *arguments, struct buffer *notes)
{
    char path[PATH_MAX];
    const char *rival = adapters_rival_kokkos_tool();

    for (; *arguments && !rival; arguments++)
        if (strncmp(*arguments, KOKKOS_OPTION, strlen(KOKKOS_OPTION)) == 0 && !strstr(*arguments, KOKKOS_ADAPTER))
            rival = *arguments;
    if (rival) {
        buffer_printf(
            notes,
            "Kokkos is not recorded: %s names another tool, and Kokkos loads only one. Remove it to record Kokkos.%c",
            rival, 0);
    } else if (!adapter_path(KOKKOS_ADAPTER, path)) {
        buffer_printf(notes, "Kokkos is not recorded: %s is missing. See `lapse doctor`.%c", path, 0);
    } else {
        /* Kokkos 3.7 and later warn about the old variable, and abort if the two differ. So only the new one is set,
         * and the shim shows its value under the old name to an old Kokkos alone. */
        unsetenv(OLD_KOKKOS_VARIABLE);
        set_variable(KOKKOS_VARIABLE, path);
    }
}

/* Only for LLVM's runtime: libgomp is reached through the shim. */
static void arrange_openmp(struct buffer *notes)
{
    char path[PATH_MAX];
    const char *setting = getenv("OMP_TOOL");

    if (!adapter_path(OPENMP_ADAPTER, path))
        buffer_printf(notes, "OpenMP is not recorded: %s is missing. See `lapse doctor`.%c", path, 0);
    else if (setting && strcasecmp(setting, "disabled") == 0)
        buffer_printf(notes, "OpenMP code built by clang is not recorded: OMP_TOOL is disabled.%c", 0);
    else if (!adapters_rival_openmp_tool())
        set_variable(OMPT_VARIABLE, path);
    else
        buffer_printf(notes,
                      "OpenMP code built by clang is not recorded: " OMPT_VARIABLE
                      " names another tool, and the runtime loads only one. Remove it to record that code.%c",
                      0);
}

/* NVTX and CUDA's driver each load the one library that a variable names. Returns false if the adapter is missing. */
static bool inject(const char *what, const char *variable, const char *file, struct buffer *notes)
{
    char path[PATH_MAX];

    if (adapters_names_rival(variable, file))
        buffer_printf(notes,
                      "%s is not recorded: %s names another tool, and only one is loaded. Unset it to use lapse.%c",
                      what, variable, 0);
    else if (adapter_path(file, path))
        set_variable(variable, path);
    else
        return false;
    return true;
}

/* Even if an outer `lapse run` has arranged for it. */
static void leave_cupti_alone(void)
{
    if (!adapters_names_rival(CUDA_VARIABLE, CUDA_ADAPTER))
        unsetenv(CUDA_VARIABLE);
}

static void arrange_cuda(const char *program, struct buffer *notes)
{
    if (variable_is_on(VARIABLE_NO_CUPTI)) {
        leave_cupti_alone();
        return;
    }
    struct cuda_use use = cuda_use_of(program);
    const char *obstacle = use.runs_cuda ? cuda_obstacle() : NULL;

    if (use.calls_cupti) {
        leave_cupti_alone();
        obstacle = "the program uses CUPTI itself, which allows one subscriber";
    } else if (!inject("GPU work", CUDA_VARIABLE, CUDA_ADAPTER, notes) && use.runs_cuda && !obstacle) {
        obstacle = "lapse was built without CUPTI's headers; see `lapse doctor`";
    }
    if (obstacle)
        buffer_printf(notes, "GPU work is not recorded: %s.%c", obstacle, 0);
}

bool adapters_arrange(char *const *arguments, bool may_preload, struct buffer *notes)
{
    arrange_kokkos(arguments, notes);
    arrange_openmp(notes);
    inject("NVTX", NVTX_VARIABLE, NVTX_ADAPTER, notes);
    arrange_cuda(arguments[0], notes);
    if (may_preload && !preload_shim())
        buffer_printf(notes,
                      "MPI, OpenMP and Kokkos before 3.7 are not recorded: " PRELOAD_SHIM
                      " cannot be preloaded. See `lapse doctor`.%c",
                      0);
    return !lacked_memory && !notes->failed;
}
