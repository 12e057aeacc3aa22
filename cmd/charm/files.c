#include "charm/files.h"

#include <stdio.h>
#include <string.h>

#include "cli.h"

bool has_ending(const char *text, const char *ending)
{
    size_t length = strlen(text);

    return length >= strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

size_t set_name_length(const char *path)
{
    if (has_ending(path, STS_ENDING))
        return strlen(path) - strlen(STS_ENDING);
    if (!has_ending(path, SUM_ENDING) && !has_ending(path, DETAIL_ENDING))
        return 0;

    const char *ending = strrchr(path, '.'), *digits = ending;

    while (digits > path && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return digits < ending && digits > path && digits[-1] == '.' ? (size_t)(digits - 1 - path) : 0;
}

bool set_name_from(struct set_name *name, const char *text, size_t length)
{
    if (length >= sizeof name->text) {
        cli_say("cannot use '%s': %s", text, strerror(ENAMETOOLONG));
        return false;
    }
    memcpy(name->text, text, length);
    name->text[length] = '\0';
    return true;
}

struct set_path set_file(const struct set_name *name, const char *ending)
{
    struct set_path path;

    snprintf(path.text, sizeof path.text, "%s%s", name->text, ending);
    return path;
}

struct set_path set_pe_file(const struct set_name *name, uint32_t pe, const char *ending)
{
    struct set_path path;

    snprintf(path.text, sizeof path.text, "%s.%u%s", name->text, pe, ending);
    return path;
}
