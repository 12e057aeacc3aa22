/* Reading and writing files from inside somebody else's program. Results are 0 or -errno. */
#ifndef LAPSE_OS_FILE_H
#define LAPSE_OS_FILE_H

#include <limits.h>
#include <sys/stat.h>

#include "os/buffer.h"

/* Enough to tell whether a file has been written or replaced. All zero for one that is missing or empty. */
struct file_version {
    uint64_t inode, bytes, modified_ns;
};

struct file_version file_version_of(const struct stat *status);
struct file_version file_version_at(const char *path);

/* A descriptor of ours must never be 0, 1 or 2: a program that has closed one may still use it, on another thread.
 * So until file_unplug_streams(), which keeps errno, each closed one is taken by a descriptor that fails alike. */
unsigned file_plug_streams(void);
void file_unplug_streams(unsigned plugged);

/* open() with O_CLOEXEC, between those two. Returns the descriptor or -errno. */
int file_open(const char *path, int flags, mode_t mode);

/* Reads the start of a small file and ends it with a NUL. Returns its length, 0 if it cannot be read. */
size_t file_read_text(const char *path, char *text, size_t capacity);

/* Appends what is left of `fd` to `contents`, up to `most_bytes` more. */
int file_read(int fd, struct buffer *contents, size_t most_bytes);

/* Writes everything. A closed pipe or a size limit gives an error, never a signal. */
int file_write(int fd, const void *bytes, size_t length);

/* Makes `path` independent of the working directory. */
int file_absolute(const char *path, char absolute[PATH_MAX]);

/* What follows the last slash. */
const char *file_base_name(const char *path);

/* Whether a result says that memory or descriptors ran out, and so says nothing about the file. */
static inline bool error_is_shortage(int error)
{
    return error == -ENOMEM || error == -EMFILE || error == -ENFILE;
}

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
