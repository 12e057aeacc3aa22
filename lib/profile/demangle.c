#include "profile/demangle.h"

#include <stdlib.h>
#include <string.h>

#include "os/buffer.h"

/* Weak, so that liblapse needs no C++ runtime: a program with mangled names has one, and the command links one. */
extern char *cxx_demangle(const char *name, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle")
    __attribute__((weak, visibility("default")));

/* Words such as "i" and "1D" are valid types too, but far likelier to be labels. */
static bool looks_mangled(const char *name)
{
    return strlen(name) >= 4 && (strncmp(name, "_Z", 2) == 0 || strchr("123456789NZS", name[0]));
}

bool demangler_is_present(void)
{
    return cxx_demangle != NULL;
}

char *demangle(const char *name)
{
    if (!demangler_is_present() || !looks_mangled(name))
        return NULL;

    struct buffer joined = {0};
    char *parts = strdup(name), *rest = parts, *result = NULL;
    bool all_mangled = parts != NULL;

    for (const char *part; all_mangled && (part = strsep(&rest, "/"));) {
        char *plain = cxx_demangle(part, NULL, NULL, NULL);

        all_mangled = plain != NULL;
        buffer_printf(&joined, "%s%s", plain ? plain : "", rest ? "/" : "");
        free(plain);
    }
    if (all_mangled && !joined.failed)
        result = strdup(buffer_text(&joined));
    buffer_free(&joined);
    free(parts);
    return result;
}
