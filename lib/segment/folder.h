/* This user's folder of segments. A file is named RUN-PROCESS.seg by its two random ids, so that it can be placed
 * even when its header is damaged. */
#ifndef LAPSE_SEGMENT_FOLDER_H
#define LAPSE_SEGMENT_FOLDER_H

#include "segment/layout.h"

/* Past either total, new processes record in private memory. */
#define FOLDER_MAX_SEGMENTS 2048U
#define FOLDER_MAX_BYTES (UINT64_C(4) << 30)

struct segment_name {
    uint64_t run_id, process_id;
};

struct folder_totals {
    uint64_t segments, bytes;
};

/* Makes the folder if need be and names a new segment in it. Returns 0 or -errno; -EDQUOT past the totals. */
int folder_new_path(const char *root, const struct segment_identity *identity, char path[PATH_MAX]);

struct folder_totals folder_measure(const char *folder);

/* Appends a segment_name for each segment of one run, or of all if `run_id` is 0. Returns 0 or -errno. */
int folder_list(const char *root, uint64_t run_id, struct buffer *names);

/* Returns a descriptor, or -errno. A segment that is still being made gives -ENOENT. */
int folder_open(const char *root, struct segment_name name);

/* `user` is whose folder it is in: a program may have dropped root before it made its segment. */
void folder_remove(const char *root, unsigned user, struct segment_name name);

#endif
