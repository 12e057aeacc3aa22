/* What the command can tell of CUDA from outside. With no driver the adapter is never loaded, and cannot speak. */
#ifndef LAPSE_CMD_CUDA_H
#define LAPSE_CMD_CUDA_H

#include <stdbool.h>

/* As the program's own file shows. Of a script, and of libraries, nothing is known. */
struct cuda_use {
    bool runs_cuda;   /* it holds kernels, or links to CUDA's runtime */
    bool calls_cupti; /* as a subscriber or for records */
};

struct cuda_use cuda_use_of(const char *program);

/* Why no GPU can be used here, as the end of a sentence; or NULL. It loads the driver, which takes milliseconds. */
const char *cuda_obstacle(void);

/* For `lapse doctor`, which gives its two ways to print a line. */
void cuda_examine(void (*fine)(const char *topic, const char *finding),
                  void (*advise)(const char *topic, const char *finding, const char *cure, bool problem));

#endif
