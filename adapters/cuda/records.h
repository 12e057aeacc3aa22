/* CUPTI's activity records as device spans. For the collector's thread alone. */
#ifndef LAPSE_ADAPTERS_CUDA_RECORDS_H
#define LAPSE_ADAPTERS_CUDA_RECORDS_H

#include "library.h"

#define RECORD_BUFFER_BYTES ((size_t)512 << 10)

/* Call it before the collector starts. On an error, nothing is left enabled. */
CUptiResult records_enable(void);

/* Returns how many records of device work it held. */
size_t records_read(uint8_t *buffer, size_t bytes);

#endif
