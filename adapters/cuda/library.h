/* The functions of CUPTI that the adapter calls. It links to no CUPTI, so that one build serves versions 12 and 13. */
#ifndef LAPSE_ADAPTERS_CUDA_LIBRARY_H
#define LAPSE_ADAPTERS_CUDA_LIBRARY_H

#include <stdbool.h>

#include <cupti_activity.h>

#define CUPTI_FUNCTIONS(EACH)               \
    EACH(ActivityDisable)                   \
    EACH(ActivityEnable)                    \
    EACH(ActivityFlushAll)                  \
    EACH(ActivityGetNextRecord)             \
    EACH(ActivityGetNumDroppedRecords)      \
    EACH(ActivityRegisterCallbacks)         \
    EACH(ActivityRegisterTimestampCallback) \
    EACH(EnableCallback)                    \
    EACH(GetCallbackName)                   \
    EACH(GetResultString)                   \
    EACH(Subscribe)                         \
    EACH(Unsubscribe)

/* Filled once, before any other part of the adapter runs. */
extern struct cupti {
#define DECLARE(name) __typeof__(cupti##name) *(name);
    CUPTI_FUNCTIONS(DECLARE)
#undef DECLARE
} cupti;

/* Returns NULL, or the name of a function that `library` lacks. */
const char *cupti_bind(void *library);

const char *cupti_result_name(CUptiResult result);

/* lapse_note(), with a format. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);

#endif
