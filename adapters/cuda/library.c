#include "library.h"

#include <stdarg.h>

#include <lapse/lapse.h>

#include "search.h"

struct cupti cupti;

const char *cupti_bind(void *library)
{
#define BIND(name)                                             \
    if (!search_function(library, "cupti" #name, &cupti.name)) \
        return "cupti" #name;
    CUPTI_FUNCTIONS(BIND)
#undef BIND
    return NULL;
}

const char *cupti_result_name(CUptiResult result)
{
    const char *name = NULL;

    return cupti.GetResultString(result, &name) == CUPTI_SUCCESS && name ? name : "an unknown error";
}

void note(const char *format, ...)
{
    char text[LAPSE_MAX_NAME_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    lapse_note(text);
}
