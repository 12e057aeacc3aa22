/* The files beside a new set. Projections reads any that starts with NAME and has the ending of a PE's. */
#ifndef LAPSE_CMD_CHARM_NEIGHBOURS_H
#define LAPSE_CMD_CHARM_NEIGHBOURS_H

#include "charm/files.h"

/* Both return false after saying why. */

/* Whether all that Projections would mix with the set is of an earlier export under the same name. */
bool neighbours_allow(const struct set_name *name);

/* Removes the PEs' files of that earlier export, and what Projections remembers of it. */
bool neighbours_remove_stale(const struct set_name *name);

#endif
