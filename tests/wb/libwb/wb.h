/* A stand-in for a libwb tree: what that defines before it includes the timer's header. */
#ifndef __WB_H__
#define __WB_H__

#include <sstream>
#include <string>

#ifdef WB_USE_CUDA
#include <cuda_runtime.h>
#endif

using std::string;

#define wbLine __LINE__
#define wbFile __FILE__
#define wbFunction __func__

#ifdef JSON_OUTPUT
#define wbLogger_printOnLog 1
#endif

typedef struct st_wbTimerNode_t *wbTimerNode_t;
typedef struct st_wbTimer_t *wbTimer_t;

static inline string wbString(const char *text)
{
    return text;
}

static inline int wbMPI_getRank()
{
    return 3;
}

#include "wbTimer.h"

#endif
