/* Getting the adapters into a program, through its environment. */
#ifndef LAPSE_CMD_ADAPTERS_H
#define LAPSE_CMD_ADAPTERS_H

#include "os/file.h"

#define KOKKOS_ADAPTER "liblapse-kokkos.so"
#define OPENMP_ADAPTER "liblapse-openmp.so"
#define NVTX_ADAPTER "liblapse-nvtx.so"
#define CUDA_ADAPTER "liblapse-cuda.so"
#define PRELOAD_SHIM "liblapse-preload.so"

#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"
#define CUDA_VARIABLE "CUDA_INJECTION64_PATH"

/* Optional parts in the same folder, and the packages that they need to be built. */
#define OPENMPI_ADAPTER "liblapse-openmpi.so"
#define MPICH_ADAPTER "liblapse-mpich.so"
#define LLAMA_ADAPTER "liblapse-llama.so"
#define FUNCTIONS_ADAPTER "liblapse-functions.so"
#define NAMES_PROGRAM "lapse-names"
#define TOP_PROGRAM "lapse-top"
#define TOP_PACKAGE "libncurses-dev"
#define SERVE_PROGRAM "lapse-serve"
#define SERVE_PACKAGE "libmicrohttpd-dev"

/* Names a file in the adapters' folder, which is found from this command's own place. False if it is missing. */
bool adapter_path(const char *name, char path[PATH_MAX]);

/* Whether `variable` names a tool other than the adapter in `file`. */
bool adapters_names_rival(const char *variable, const char *file);

/* The name of a variable that makes the runtime load another tool, or NULL. */
const char *adapters_rival_kokkos_tool(void);
const char *adapters_rival_openmp_tool(void);

/* Sets this process's environment for the program to inherit. What the user had set is kept, and whatever keeps an
 * adapter out is appended to `notes`, as sentences with their NULs. Returns false without memory. */
bool adapters_arrange(char *const *arguments, bool may_preload, struct buffer *notes);

#endif
