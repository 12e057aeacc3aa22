/* Putting an image on disk. Results are 0 or -errno.
 *
 * The processes of a run may each save on their own, so a file is joined if it belongs to the same run or was written
 * while this one lasted. Otherwise it is replaced, atomically. A link is followed; a device or a pipe is just written.
 */
#ifndef LAPSE_FORMAT_OUTPUT_H
#define LAPSE_FORMAT_OUTPUT_H

#include "os/file.h"

enum output_policy {
    OUTPUT_JOIN_CONCURRENT,
    OUTPUT_SPARE_NEWER, /* for a run that is long over: -EEXIST if another run has written the file since */
    OUTPUT_REPLACE,
};

struct output {
    const char *path;
    uint64_t run_id;
    struct file_version before; /* the file when the run began */
    enum output_policy policy;
};

/* Whether output_save() is likely to work. It leaves nothing behind. */
int output_check(const char *path);

/* If the image does not fit, its kept spans are left out, and show as lost. */
int output_save(const struct output *output, const struct buffer *image);

/* False if the disk or `ulimit -f` is known not to allow `bytes` more. */
bool output_has_room(const char *path, size_t bytes);

/* A checkpoint lies beside the output. Its name ends in the id of the run or the process that it is of. */
#define CHECKPOINT_INFIX ".checkpoint-"
void output_checkpoint_path(const char *output, uint64_t id, char path[PATH_MAX]);
void output_remove_checkpoint(const char *output, uint64_t id);

/* For a file that is too large to build in memory. Write to `fd` between these two. */
struct output_stream {
    int fd;
    char target[PATH_MAX], temporary[PATH_MAX]; /* the second is "" for a device or a pipe */
};

int output_stream_open(struct output_stream *stream, const char *path);

/* Puts the file in its place unless there has been an `error`, and returns the first. */
int output_stream_close(struct output_stream *stream, int error);

/* Cuts off the image that a killed writer left unfinished at the end of a file, before more is added behind it. What
 * it held is still in shared memory, which is given back only after a whole write. Hold the file's lock. */
int output_drop_torn_image(int fd);

/* For a process that may no longer open the file by name. `fd` has O_APPEND. Not atomic. */
int output_save_in_place(const struct output *output, int fd, const struct buffer *image);

/* The last resort: a new file in the temporary folder, whose name goes to `path`. */
int output_rescue(const struct buffer *image, char path[PATH_MAX]);

#endif
