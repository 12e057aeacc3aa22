#include "export/otf2_place.h"

#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"

#define ANCHOR_ENDING ".otf2"

/* The anchor is last, since it is what readers open. */
static const char *const endings[] = {"", ".def", ".marker", ANCHOR_ENDING};

static volatile sig_atomic_t interruption;

struct part_path {
    char text[PATH_MAX + NAME_MAX + 32];
};

static struct part_path part_in(const char *folder, const struct otf2_place *place, const char *ending)
{
    struct part_path path;

    snprintf(path.text, sizeof path.text, "%s/%s%s", folder, place->name, ending);
    return path;
}

static bool exists(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0;
}

static bool is_location_file(const char *name)
{
    const char *ending = name + strspn(name, "0123456789");

    return ending > name && (strcmp(ending, ".evt") == 0 || strcmp(ending, ".def") == 0);
}

static bool holds_only_locations(const char *path)
{
    DIR *folder = opendir(path);
    bool only = folder != NULL;

    for (const struct dirent *entry; only && (entry = readdir(folder));)
        only = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 || is_location_file(entry->d_name);
    if (folder)
        closedir(folder);
    return only;
}

/* The user named the anchor or its folder, so nothing else may be replaced unless it belongs to an earlier archive. */
static bool is_free(const struct otf2_place *place)
{
    struct stat anchor;
    bool has_archive = stat(part_in(place->folder, place, ANCHOR_ENDING).text, &anchor) == 0 && S_ISREG(anchor.st_mode);

    for (size_t index = 0; index < COUNT_OF(endings); index++) {
        struct part_path path = part_in(place->folder, place, endings[index]);

        if (exists(path.text) && (!has_archive || (index == 0 && !holds_only_locations(path.text)))) {
            cli_say("an OTF2 archive needs the name '%s', which something else has; name another place with -o",
                    path.text);
            return false;
        }
    }
    return true;
}

static bool refuse(const char *path, int error)
{
    cli_say("cannot write in '%s': %s; name another place with -o", path, strerror(error));
    return false;
}

bool otf2_place_choose(struct otf2_place *place, const char *path)
{
    const char *base = file_base_name(path), *ending = strrchr(base, '.');
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);

    *place = (struct otf2_place){.folder = ".", .name = "traces"};
    if (strcmp(path, "-") == 0) {
        cli_say("an OTF2 archive is several files, and needs a name; give one with -o FOLDER");
        return false;
    }
    if (strlen(path) >= PATH_MAX - 32 || strlen(base) > NAME_MAX)
        return refuse(path, ENAMETOOLONG);
    if (!is_folder && ending && ending > base && strcmp(ending, ANCHOR_ENDING) == 0) {
        snprintf(place->name, sizeof place->name, "%.*s", (int)(ending - base), base);
        if (base > path)
            snprintf(place->folder, sizeof place->folder, "%.*s", GREATER((int)(base - path) - 1, 1), path);
    } else {
        snprintf(place->folder, sizeof place->folder, "%s", path);
        place->made_folder = !is_folder && mkdir(path, 0777) == 0;
        if (!is_folder && !place->made_folder)
            return refuse(path, errno == EEXIST ? ENOTDIR : errno);
    }
    return is_free(place);
}

static void note_interruption(int number)
{
    interruption = number;
}

bool otf2_place_is_interrupted(void)
{
    return interruption != 0;
}

bool otf2_place_prepare(struct otf2_place *place)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};

    for (size_t index = 0; index < COUNT_OF(fatal); index++)
        if (signal(fatal[index], note_interruption) == SIG_IGN)
            signal(fatal[index], SIG_IGN);
    snprintf(place->hidden, sizeof place->hidden, "%.*s/.lapse-XXXXXX", PATH_MAX - 32, place->folder);
    if (mkdtemp(place->hidden))
        return true;
    place->hidden[0] = '\0';
    return refuse(place->folder, errno);
}

bool otf2_place_commit(struct otf2_place *place)
{
    bool moved = is_free(place);

    /* The earlier archive goes to the hidden folder, its anchor first, so that no reader opens a mixture. */
    for (size_t index = COUNT_OF(endings); moved && index-- > 0;) {
        char aside[PATH_MAX + 32];

        snprintf(aside, sizeof aside, "%s/.earlier-%zu", place->hidden, index);
        if (rename(part_in(place->folder, place, endings[index]).text, aside) != 0 && errno != ENOENT)
            moved = refuse(place->folder, errno);
    }
    for (size_t index = 0; moved && index < COUNT_OF(endings); index++) {
        struct part_path made = part_in(place->hidden, place, endings[index]);

        if (exists(made.text) && rename(made.text, part_in(place->folder, place, endings[index]).text) != 0)
            moved = refuse(place->folder, errno);
    }
    place->made_folder &= !moved;
    return moved;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void otf2_place_leave(struct otf2_place *place)
{
    if (place->hidden[0])
        nftw(place->hidden, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (place->made_folder)
        rmdir(place->folder);
    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}
