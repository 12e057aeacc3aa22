/* Which functions get a span. */
#include <string.h>
#include <strings.h>

#include "names.h"
#include "os/file.h"
#include "text/lists.h"
#include "text/words.h"

#define OF_A_FILE "file:"

/* These begin a span and return, or end one that they did not begin. A span around them would cross it. */
static const char never[] = "lapse::*,Kokkos::Tools::*,Kokkos::Profiling::*";

struct candidate {
    const char *names[4], *paths[2];
};

static bool path_fits(const char *pattern, size_t length, const char *path)
{
    return path && (word_fits(pattern, length, path) || word_fits(pattern, length, file_base_name(path)));
}

static bool pattern_fits(const char *pattern, size_t length, const struct candidate *candidate)
{
    size_t prefix = strspn(pattern, " \t") + strlen(OF_A_FILE);

    /* A C++ namespace may be called "file". */
    if (length > prefix && strncasecmp(pattern + prefix - strlen(OF_A_FILE), OF_A_FILE, strlen(OF_A_FILE)) == 0 &&
        pattern[prefix] != ':')
        return path_fits(pattern + prefix, length - prefix, candidate->paths[0]) ||
               path_fits(pattern + prefix, length - prefix, candidate->paths[1]);
    for (size_t index = 0; index < COUNT_OF(candidate->names); index++)
        if (candidate->names[index] && word_fits(pattern, length, candidate->names[index]))
            return true;
    return false;
}

/* The commas in a list of parameters or of template arguments part no patterns. */
static size_t pattern_length(const char *pattern, size_t most)
{
    int depth = 0;

    for (size_t at = 0; at < most; at++) {
        if (pattern[at] == ',' && depth <= 0)
            return at;
        depth += (pattern[at] == '(' || pattern[at] == '<') - (pattern[at] == ')' || pattern[at] == '>');
    }
    return depth == 0 ? most : LESSER(most, strcspn(pattern, ","));
}

static bool list_fits(const char *list, const struct candidate *candidate)
{
    for (struct list_entry entry; list_next_names(&list, &entry);) {
        for (size_t at = 0, length; at < entry.length; at += length + 1) {
            length = pattern_length(entry.name + at, entry.length - at);
            if (pattern_fits(entry.name + at, length, candidate))
                return true;
        }
    }
    return false;
}

bool choice_takes(struct choice choice, const struct subject *subject, const struct function *function,
                  struct title *title)
{
    struct candidate candidate = {
        {buffer_text(&title->shown), buffer_text(&title->whole), buffer_text(&title->bare), function->symbol},
        {function->file ? function->file : function->unit, subject->path},
    };

    return title->shown.length > 0 && !list_holds(never, buffer_text(&title->bare)) &&
           (!*choice.included || list_fits(choice.included, &candidate)) && !list_fits(choice.excluded, &candidate);
}
