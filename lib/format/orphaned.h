/* Sealing the segments of a run whose owners are gone. It uses no malloc. */
#ifndef LAPSE_FORMAT_ORPHANED_H
#define LAPSE_FORMAT_ORPHANED_H

#include "os/buffer.h"

/* Seals each into `image`, and appends its name to `sealed`. Returns -errno if one may have been left out, or 0. */
int orphaned_seal(struct buffer *image, const char *root, uint64_t run_id, struct buffer *sealed);

/* Removes the segments that were sealed, and their checkpoints beside `output`, once the image is safe. */
void orphaned_remove(const char *root, const struct buffer *sealed, const char *output);

#endif
