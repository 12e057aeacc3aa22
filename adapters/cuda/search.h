/* Finding NVIDIA's driver and CUPTI at run time. This needs none of NVIDIA's headers, and the command uses it too. */
#ifndef LAPSE_ADAPTERS_CUDA_SEARCH_H
#define LAPSE_ADAPTERS_CUDA_SEARCH_H

#include <stdbool.h>

#define CUDA_DRIVER_LIBRARY "libcuda.so.1"
#define CUPTI_CURE "Add the folder of libcupti.so.12 or libcupti.so.13 to LD_LIBRARY_PATH, or set CUDA_HOME."

/* The newest CUDA that the loaded driver supports, such as 12090; 0 if none is loaded. It starts nothing. */
int search_driver_version(void);

/* Returns a CUPTI that the process has loaded, or NULL. */
void *search_loaded_cupti(void);

/* Loads the newest CUPTI that a driver of this version can serve, or any for 0. Returns NULL if there is none. */
void *search_cupti(int driver_version);

/* The file that `library` was loaded from. */
const char *search_file_of(void *library);

/* Stores a function of `library` in the pointer at `function`. Returns whether there is one. */
bool search_function(void *library, const char *name, void *function);

#endif
