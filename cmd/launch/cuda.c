#include "launch/cuda.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cuda/search.h"
#include "launch/adapters.h"
#include "launch/sections.h"

#define CONTROL_DEVICE "/dev/nvidiactl"

struct cuda_use cuda_use_of(const char *program)
{
    struct buffer strings = {0};

    section_append(&strings, program, ".shstrtab");
    section_append(&strings, program, ".dynstr");

    struct cuda_use use = {
        .runs_cuda = section_has(&strings, ".nvFatBinSegment") || section_has(&strings, "libcudart.so"),
        .calls_cupti =
            section_has(&strings, "cuptiSubscribe") || section_has(&strings, "cuptiActivityRegisterCallbacks"),
    };

    buffer_free(&strings);
    return use;
}

const char *cuda_obstacle(void)
{
    if (!dlopen(CUDA_DRIVER_LIBRARY, RTLD_LAZY | RTLD_LOCAL))
        return "there is no NVIDIA driver here (" CUDA_DRIVER_LIBRARY " cannot be loaded)";
    if (access(CONTROL_DEVICE, R_OK | W_OK) != 0 && (errno == EACCES || errno == EPERM))
        return "this user has no permission to open " CONTROL_DEVICE;
    return NULL;
}

void cuda_examine(void (*fine)(const char *topic, const char *finding),
                  void (*advise)(const char *topic, const char *finding, const char *cure, bool problem))
{
    static const struct {
        const char *topic, *file, *variable;
    } adapters[] = {{"NVTX", NVTX_ADAPTER, NVTX_VARIABLE}, {"CUDA", CUDA_ADAPTER, CUDA_VARIABLE}};
    char path[PATH_MAX], finding[PATH_MAX + 128];

    for (size_t index = 0; index < COUNT_OF(adapters); index++) {
        snprintf(finding, sizeof finding, "%s names another tool, and only one is loaded", adapters[index].variable);
        if (!adapter_path(adapters[index].file, path))
            advise(adapters[index].topic, "was not built",
                   "Install the CUDA toolkit, 12 or later (Debian: nvidia-cuda-dev and libcupti-dev), or set "
                   "CUDAToolkit_ROOT, and build again.",
                   false);
        else if (adapters_names_rival(adapters[index].variable, adapters[index].file))
            advise(adapters[index].topic, finding, "Unset it to profile with lapse.", true);
        else
            fine(adapters[index].topic, path);
    }
    const char *obstacle = cuda_obstacle();

    if (obstacle) {
        advise("GPU driver", obstacle, NULL, false);
        return;
    }
    int version = search_driver_version();
    void *cupti = search_cupti(version);

    snprintf(finding, sizeof finding, "supports CUDA %d.%d", version / 1000, version % 1000 / 10);
    fine("GPU driver", finding);
    if (cupti)
        fine("CUPTI", search_file_of(cupti));
    else
        advise("CUPTI", "none that suits this driver was found, so GPU work is not recorded", CUPTI_CURE, false);
}
