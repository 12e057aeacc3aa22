/* As much of libcuda.so.1 as loads a tool. STAND_IN_DRIVER sets the version that it claims. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <cuda.h>

CUresult cuDriverGetVersion(int *driverVersion)
{
    const char *claimed = getenv("STAND_IN_DRIVER");

    *driverVersion = claimed ? (int)strtol(claimed, NULL, 10) : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *tool = path ? dlopen(path, RTLD_NOW) : NULL, *symbol = tool ? dlsym(tool, "InitializeInjection") : NULL;
    int (*initialize)(void);

    (void)Flags;
    memcpy(&initialize, &symbol, sizeof symbol);
    return !symbol || initialize() == 1 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}
