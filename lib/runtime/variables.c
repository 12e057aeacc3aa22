#include "runtime/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/shared.h"
#include "text/words.h"

#define PREFIX "LAPSE_"

const char *const clock_mode_words[] = {"auto", "ordered", "fast", "system", NULL};

static const char *const switches[] = {VARIABLE_QUIET, VARIABLE_NO_ADAPTERS, VARIABLE_KOKKOS_FENCE, NULL};
static const char *const known[] = {VARIABLE_OUT,         VARIABLE_CLOCK,        VARIABLE_SHM_DIR, VARIABLE_QUIET,
                                    VARIABLE_NO_ADAPTERS, VARIABLE_KOKKOS_FENCE, VARIABLE_RUN,     NULL};

const char *variable_text(const char *name)
{
    const char *value = secure_getenv(name), *trimmed = value;

    return value && word_trim(&trimmed) > 0 ? value : NULL;
}

bool variable_is_on(const char *name)
{
    const char *value = variable_text(name);

    return value && word_switch(value) == 1;
}

bool variable_path(const char *name, char path[PATH_MAX])
{
    const char *value = variable_text(name);

    if (value)
        snprintf(path, PATH_MAX, "%.*s", (int)strlen(value) - (value[strlen(value) - 1] == '\r'), value);
    return value != NULL;
}

void variable_shared_root(char root[PATH_MAX])
{
    char given[PATH_MAX];

    if (!variable_path(VARIABLE_SHM_DIR, given) || file_absolute(given, root) != 0)
        snprintf(root, PATH_MAX, "%s", SHARED_DEFAULT_ROOT);
}

int expand_output(const char *pattern, char path[PATH_MAX])
{
    struct buffer expanded = {0};

    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p')
            buffer_printf(&expanded, "%d", (int)getpid());
        else
            buffer_append(&expanded, pattern, 1);
        pattern += pattern[0] == '%' && (pattern[1] == 'p' || pattern[1] == '%');
    }
    const char *text = buffer_text(&expanded);
    int error = expanded.failed ? -ENOMEM : file_absolute(text, path);

    buffer_free(&expanded);
    return error;
}

static void check_name(const char *entry, void (*complain)(const char *sentence))
{
    char sentence[256];
    const char *suffixes[COUNT_OF(known)] = {0};
    size_t length = strcspn(entry, "=");

    for (size_t index = 0; known[index]; index++) {
        if (strlen(known[index]) == length && strncmp(entry, known[index], length) == 0)
            return;
        suffixes[index] = known[index] + strlen(PREFIX);
    }
    const char *nearest = word_nearest(entry + strlen(PREFIX), length - strlen(PREFIX), suffixes);

    snprintf(sentence, sizeof sentence, "unknown variable %.*s is ignored; %s%s%s", (int)LESSER(length, 100), entry,
             nearest ? "did you mean " PREFIX : "`lapse run --help` lists the variables", nearest ? nearest : "",
             nearest ? "?" : "");
    complain(sentence);
}

static unsigned complain_of_value(const char *name, const char *choices, void (*complain)(const char *sentence))
{
    char sentence[256];

    snprintf(sentence, sizeof sentence, "%s is '%.100s', but must be %s", name, variable_text(name), choices);
    complain(sentence);
    return 1;
}

unsigned variables_check(void (*complain)(const char *sentence))
{
    const char *clock = variable_text(VARIABLE_CLOCK);
    unsigned impossible = 0;

    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) == 0)
            check_name(*entry, complain);
    if (clock && word_index(clock, clock_mode_words) < 0)
        impossible += complain_of_value(VARIABLE_CLOCK, "auto, ordered, fast or system", complain);
    for (const char *const *name = switches; *name; name++)
        if (variable_text(*name) && word_switch(variable_text(*name)) < 0)
            impossible += complain_of_value(*name, "1 or 0 (or yes, no, on, off)", complain);
    return impossible;
}
