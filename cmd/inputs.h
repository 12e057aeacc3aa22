/* Loading what a user names: profile files, their checkpoints, Charm++ summaries, and running programs. */
#ifndef LAPSE_CMD_INPUTS_H
#define LAPSE_CMD_INPUTS_H

#include "os/memory.h"
#include "profile/profile.h"

/* Starts zeroed. */
struct inputs {
    struct profile profile;
    bool damaged;         /* it could be read only in part, so the command must fail in the end */
    struct pool names;    /* of the checkpoints */
    struct map summaries; /* Charm++'s, that have been read */
};

/* Each of the NULL-ended `words` is a file, "-", or the id of a running process. Returns false, after saying why, if
 * there is nothing to show. Free the inputs either way. */
bool inputs_load(struct inputs *inputs, char *const *words);

/* For a caller that reads the images itself. The first adds one word, and returns false after saying why it cannot.
 * The second says what is wrong with each image, and returns the worst of it. */
bool inputs_add(struct inputs *inputs, const char *word);
enum file_verdict inputs_judge(const struct inputs *inputs);

void inputs_free(struct inputs *inputs);

#endif
