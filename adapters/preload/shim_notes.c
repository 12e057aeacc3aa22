/* Reaches the rest of lapse from the shim, which is not linked to it. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "shim.h"

void *shim_open_beside(const char *path)
{
    const char *shim = shim_object().path, *slash = strrchr(shim, '/');
    char whole[PATH_MAX];

    snprintf(whole, sizeof whole, "%.*s%s", slash ? (int)(slash + 1 - shim) : 0, shim, path);
    /* RTLD_NOW: a function that this MPI lacks must fail the load, not end the program later. */
    return dlopen(whole, RTLD_NOW | RTLD_LOCAL);
}

void shim_note(const char *format, ...)
{
    char text[900];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    void *lapse = shim_open_beside("../" LAPSE_SONAME);
    any_function *note = lapse ? as_function(dlsym(lapse, "lapse_note")) : NULL;

    if (note)
        ((void (*)(const char *))note)(text);
}
