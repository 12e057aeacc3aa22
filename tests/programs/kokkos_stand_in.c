/* Calls the adapter as Kokkos 4 does on a GPU, which the tests lack. Including both headers makes the compiler
 * compare the adapter's declarations with Kokkos's own. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <impl/Kokkos_Profiling_C_Interface.h>

#include "kokkos/callbacks.h"

#define CUDA_DEVICE 0x02000001
#define TOOL_FENCE "Kokkos::Tools::invoke_kokkosp_callback: Kokkos Profile Tool Fence"

#define SAME_TYPE(function, type) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(&kokkosp_##function), type), #function)
SAME_TYPE(init_library, Kokkos_Profiling_initFunction);
SAME_TYPE(request_tool_settings, Kokkos_Tools_requestToolSettingsFunction);
SAME_TYPE(begin_parallel_for, Kokkos_Profiling_beginFunction);
SAME_TYPE(begin_fence, Kokkos_Profiling_beginFenceFunction);
SAME_TYPE(end_fence, Kokkos_Profiling_endFenceFunction);
SAME_TYPE(begin_deep_copy, Kokkos_Profiling_beginDeepCopyFunction);
SAME_TYPE(allocate_data, Kokkos_Profiling_allocateDataFunction);
SAME_TYPE(create_profile_section, Kokkos_Profiling_createProfileSectionFunction);

static void *tool;

#define CALL(function, ...)                               \
    do {                                                  \
        __typeof__(&kokkosp_##function) callback;         \
        void *symbol = dlsym(tool, "kokkosp_" #function); \
        memcpy(&callback, &symbol, sizeof symbol);        \
        callback(__VA_ARGS__);                            \
    } while (0)

static void fence(const char *name)
{
    uint64_t id;

    CALL(begin_fence, name, CUDA_DEVICE, &id);
    CALL(end_fence, id);
}

int main(void)
{
    struct Kokkos_Tools_ToolSettings settings = {.requires_global_fencing = true};
    uint64_t id;

    if (getenv("KOKKOS_PROFILE_LIBRARY"))
        puts("deprecated variable");
    tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW | RTLD_GLOBAL);
    if (!tool)
        return 1;
    CALL(init_library, 0, 20240906, 0, NULL);
    CALL(request_tool_settings, 1, &settings);
    printf("fencing %d\n", settings.requires_global_fencing);
    CALL(begin_parallel_for, "axpy", CUDA_DEVICE, &id);
    if (settings.requires_global_fencing)
        fence(TOOL_FENCE);
    CALL(end_parallel_for, id);
    fence("own fence");
    return 0;
}
