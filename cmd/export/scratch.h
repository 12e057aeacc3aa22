/* Room on disk for what an export cannot write at once, and is too much to hold in memory. */
#ifndef LAPSE_CMD_SCRATCH_H
#define LAPSE_CMD_SCRATCH_H

#include "os/file.h"

/* Makes a file in `folder`, or in the temporary folder if that is NULL. The caller removes `path`.
 * Returns its descriptor, or -1 after saying why. */
int scratch_open(const char *folder, char path[PATH_MAX]);

/* A file that holds any number of piles. Set `fd`, and zero the rest. */
struct scratch {
    int fd, error;
    uint64_t bytes;
};

/* Entries are stored as differences, so like values should go in like places. */
struct pile_entry {
    uint64_t words[4];
};

/* A stack of any height, of which only the top is in memory. Starts zeroed. */
struct pile {
    struct pile_entry *top;
    uint32_t count, capacity;
    struct pile_block {
        uint64_t offset, bytes;
    } below;
};

/* A failure is left in the scratch's `error`, and empties every pile. */
void pile_push(struct scratch *scratch, struct pile *pile, struct pile_entry entry);

/* The latest entry, or NULL. It lasts until the next call for this pile. */
const struct pile_entry *pile_peek(struct scratch *scratch, struct pile *pile);
const struct pile_entry *pile_pop(struct scratch *scratch, struct pile *pile);

void pile_free(struct pile *pile);

#endif
