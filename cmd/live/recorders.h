/* This user's running recorders: finding them, and reading them. Nothing here blocks a program or writes to it. */
#ifndef LAPSE_CMD_RECORDERS_H
#define LAPSE_CMD_RECORDERS_H

#include "format/seal.h"
#include "profile/profile.h"

/* One process. Its segment stays readable through `file` after it has ended. */
struct recorder {
    struct segment_file file;
    struct segment_identity identity;
};

/* Starts zeroed. */
struct recorders {
    struct buffer items; /* struct recorder, oldest first */
    size_t foreign;      /* made by another version of lapse */
};

/* Adds the running recorders that are not listed yet: all if `pid` is 0, else that process and its descendants, so
 * that the id of `lapse run`, mpirun or a script stands for the programs under it. Returns 0 or -errno. */
int recorders_find(struct recorders *recorders, uint32_t pid);

/* recorders_find() for a command that cannot go on without one. It allows a program a moment to start, and with no
 * `pid` wants exactly one run. Returns false after saying what is wrong. */
bool recorders_require(struct recorders *recorders, uint32_t pid);

bool recorder_is_running(const struct recorder *recorder);

/* Appends an image of them all as they are now, without their kept spans. Returns 0 or -errno. */
int recorders_seal(const struct recorders *recorders, struct buffer *image);

/* Seals them into `profile`, which starts zeroed, and loads it. Free it either way. Returns 0 or -errno. */
int recorders_load(const struct recorders *recorders, struct profile *profile);

void recorders_close(struct recorders *recorders);

static inline size_t recorders_count(const struct recorders *recorders)
{
    return BUFFER_COUNT(&recorders->items, struct recorder);
}

static inline const struct recorder *recorder_at(const struct recorders *recorders, size_t index)
{
    return &BUFFER_ITEMS(&recorders->items, struct recorder)[index];
}

#endif
