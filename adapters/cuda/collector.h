/* The adapter's thread, which asks CUPTI for its records and reads them, so that no thread of the program has to. */
#ifndef LAPSE_ADAPTERS_CUDA_COLLECTOR_H
#define LAPSE_ADAPTERS_CUDA_COLLECTOR_H

#include "library.h"

/* Gives CUPTI the functions that lend and take back buffers. */
CUptiResult collector_register(void);

/* Returns 0 or an errno. */
int collector_start(void);

/* Both return once what CUPTI would give has been read, or after some seconds. Neither waits for the device.
 * Stopping also takes unfinished records, and returns whether the run has had any record at all. */
void collector_flush(void);
bool collector_stop(void);

#endif
