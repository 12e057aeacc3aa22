/* With this, the tracepoints' RCU calls are inlined. */
#define _LGPL_SOURCE

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"

#define SPAN()                          \
    lttng_ust_tracepoint(bench, begin); \
    lttng_ust_tracepoint(bench, end)
