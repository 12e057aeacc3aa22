/* Turns a segment into a snapshot in a file image. It never blocks the owner, and uses no malloc. */
#ifndef LAPSE_FORMAT_SEAL_H
#define LAPSE_FORMAT_SEAL_H

#include "format/writer.h"
#include "segment/view.h"

/* Appends the snapshot to `image`. Returns 0 or -ENOMEM. */
int seal_view(struct buffer *image, struct segment_view *view);

/* An open segment file. */
struct segment_file {
    struct segment_name name;
    int fd;
};

/* Appends the undrained spans and the snapshot of a segment file, unless its owner saved one itself or never began to
 * record. Returns 0 or -errno; -EPROTO if another version of lapse made it. */
int seal_file(struct buffer *image, struct segment_file file);

/* Appends the snapshot alone, whatever its owner has saved. Returns as seal_file(). */
int seal_figures(struct buffer *image, struct segment_file file);

#endif
