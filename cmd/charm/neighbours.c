#include "charm/neighbours.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

/* Where Projections saves the length of the run, to trust it from then on. */
#define MEMORY_ENDING ".projrc"

struct neighbour {
    const char *set, *name; /* both without their folder */
    const char *path;
};

static bool visit_neighbours(const struct set_name *name, bool (*visit)(const struct neighbour *neighbour))
{
    const char *set = file_base_name(name->text);
    int folder_length = (int)(set - name->text);
    char path[PATH_MAX + NAME_MAX];

    snprintf(path, sizeof path, "%.*s", GREATER(folder_length, 1), folder_length ? name->text : ".");

    DIR *folder = opendir(path);
    bool content = true;

    if (!folder) {
        cli_say("cannot write into '%s': %s; name another place with -o", path, strerror(errno));
        return false;
    }
    for (const struct dirent *entry; content && (entry = readdir(folder));) {
        snprintf(path, sizeof path, "%.*s%s", folder_length, name->text, entry->d_name);
        content = visit(&(struct neighbour){set, entry->d_name, path});
    }
    closedir(folder);
    return content;
}

static bool starts_with_set(const struct neighbour *neighbour)
{
    return strncmp(neighbour->name, neighbour->set, strlen(neighbour->set)) == 0;
}

static bool is_member(const struct neighbour *neighbour)
{
    return starts_with_set(neighbour) && set_name_length(neighbour->name) == strlen(neighbour->set);
}

static bool is_taken_for_a_pe(const struct neighbour *neighbour)
{
    static const char *const endings[] = {SUM_ENDING, DETAIL_ENDING, ".log",   ".poselog",
                                          ".sum.gz",  ".sumd.gz",    ".log.gz"};

    for (size_t index = 0; index < COUNT_OF(endings); index++)
        if (has_ending(neighbour->name, endings[index]))
            return starts_with_set(neighbour);
    /* It looks inside folders of this name too. */
    return starts_with_set(neighbour) && strstr(neighbour->name, ".projdir.");
}

/* A set whose name is the start of the new one's would take the new files for its own. */
static bool is_shorter_set(const struct neighbour *neighbour)
{
    size_t length = has_ending(neighbour->name, STS_ENDING) ? set_name_length(neighbour->name) : 0;

    return length > 0 && length < strlen(neighbour->set) && strncmp(neighbour->name, neighbour->set, length) == 0;
}

static bool would_not_be_mixed_in(const struct neighbour *neighbour)
{
    bool mixed = !is_member(neighbour) && (is_taken_for_a_pe(neighbour) || is_shorter_set(neighbour));

    if (mixed)
        cli_say("Projections would mix up '%s' with the set '%s', since their names start alike; move it, or give "
                "the set a folder of its own with -o FOLDER/",
                neighbour->path, neighbour->set);
    return !mixed;
}

static bool is_no_member(const struct neighbour *neighbour)
{
    if (is_member(neighbour))
        cli_say("'%s' is in the way, and is not of a set that lapse wrote; move it, or choose another name with -o",
                neighbour->path);
    return !is_member(neighbour);
}

static bool is_earlier_export(const struct set_name *name)
{
    struct set_path sts = set_file(name, STS_ENDING);
    char start[sizeof OWN_MACHINE_LINE];
    struct stat status;

    return stat(sts.text, &status) == 0 && S_ISREG(status.st_mode) && file_read_text(sts.text, start, sizeof start) &&
           strcmp(start, OWN_MACHINE_LINE) == 0;
}

bool neighbours_allow(const struct set_name *name)
{
    return visit_neighbours(name, would_not_be_mixed_in) &&
           (is_earlier_export(name) || visit_neighbours(name, is_no_member));
}

static bool remove_file(const char *path)
{
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    cli_say("cannot remove the outdated '%s': %s; choose another name with -o", path, strerror(errno));
    return false;
}

static bool remove_if_of_a_pe(const struct neighbour *neighbour)
{
    return !is_member(neighbour) || has_ending(neighbour->name, STS_ENDING) || remove_file(neighbour->path);
}

bool neighbours_remove_stale(const struct set_name *name)
{
    return remove_file(set_file(name, MEMORY_ENDING).text) && visit_neighbours(name, remove_if_of_a_pe);
}
