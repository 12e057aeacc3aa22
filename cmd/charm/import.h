/* Opening a Charm++ summary as a profile. It becomes a lapse image first, so that there is one parser and one model. */
#ifndef LAPSE_CMD_CHARM_IMPORT_H
#define LAPSE_CMD_CHARM_IMPORT_H

#include "profile/profile.h"

/* Whether the name is that of a file of Charm++'s tracing. */
bool charm_recognises(const char *path);

/* Adds the set that `path` is a file of, unless it is among the `seen`, and sets `*partial` if some PEs are missing.
 * The profile keeps `path`. Returns false after saying why. */
bool charm_import(struct profile *profile, const char *path, struct map *seen, bool *partial);

#endif
