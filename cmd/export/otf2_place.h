/* Where an OTF2 archive goes. It is NAME.otf2, NAME.def, NAME.marker and a folder NAME, which are made in a hidden
 * folder and moved only once they are whole. */
#ifndef LAPSE_CMD_OTF2_PLACE_H
#define LAPSE_CMD_OTF2_PLACE_H

#include "os/file.h"

struct otf2_place {
    char folder[PATH_MAX], hidden[PATH_MAX], name[NAME_MAX + 1];
    bool made_folder;
};

/* `path` is NAME.otf2, or else a folder for traces.otf2. These return false after saying why. */
bool otf2_place_choose(struct otf2_place *place, const char *path);

/* Makes the hidden folder. From now on a signal that would end the command waits for otf2_place_leave(). */
bool otf2_place_prepare(struct otf2_place *place);
bool otf2_place_is_interrupted(void);

/* Moves the archive to its place, instead of any earlier one. */
bool otf2_place_commit(struct otf2_place *place);

/* Removes whatever is left over. Call it after any otf2_place_choose(). */
void otf2_place_leave(struct otf2_place *place);

#endif
