#include "format/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "format/reader.h"
#include "format/writer.h"
#include "os/clock.h"
#include "os/process.h"

/* A lock that is held for longer belongs to a stopped process, and must not hold up this one's exit. */
#define LOCK_WAIT_STEP_NS (2 * NS_PER_MS)
#define LOCK_WAIT_STEPS 2500
#define MOST_REOPENS 100

static bool is_stream(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static int close_after(int fd, int error)
{
    return close(fd) != 0 && !error ? -errno : error;
}

/* Opens a new file in the folder of `path`, or of what `path` links to, which goes to `target`. */
static int open_beside(const char *path, char target[PATH_MAX], char temporary[PATH_MAX])
{
    if (!realpath(path, target) && snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
        return -ENAMETOOLONG;

    int folder_length = (int)(file_base_name(target) - target);

    if (snprintf(temporary, PATH_MAX, "%.*s.lapse-%016" PRIx64, folder_length, target, random_id()) >= PATH_MAX)
        return -ENAMETOOLONG;

    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    return fd < 0 ? -errno : fd;
}

int output_check(const char *path)
{
    char target[PATH_MAX], temporary[PATH_MAX];

    if (is_stream(path))
        return access(path, W_OK) == 0 ? 0 : -errno;

    int fd = open(path, O_RDWR | O_CLOEXEC);

    if (fd >= 0)
        close(fd);
    else if (errno != ENOENT || !*file_base_name(path))
        return -errno;
    fd = open_beside(path, target, temporary);
    if (fd < 0)
        return fd;
    unlink(temporary);
    return close_after(fd, file_write(fd, FILE_MAGIC, FILE_MAGIC_BYTES));
}

int output_stream_open(struct output_stream *stream, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    stream->temporary[0] = '\0';
    if (exists && !S_ISREG(old.st_mode)) {
        stream->fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return stream->fd < 0 ? -errno : 0;
    }
    stream->fd = open_beside(path, stream->target, stream->temporary);
    if (stream->fd >= 0 && exists)
        fchmod(stream->fd, old.st_mode & 0777);
    return stream->fd < 0 ? stream->fd : 0;
}

int output_stream_close(struct output_stream *stream, int error)
{
    error = close_after(stream->fd, error);
    if (stream->temporary[0] && !error && rename(stream->temporary, stream->target) != 0)
        error = -errno;
    if (stream->temporary[0] && error)
        unlink(stream->temporary);
    return error;
}

static int replace(const char *path, const struct buffer *image)
{
    struct output_stream stream;
    int error = output_stream_open(&stream, path);

    return error ? error : output_stream_close(&stream, file_write(stream.fd, image->bytes, image->length));
}

/* A profile is a log, so adding to it leaves all that was there readable at every moment. */
static int write_from(int fd, off_t offset, const struct buffer *image)
{
    if (ftruncate(fd, offset) != 0 || lseek(fd, offset, SEEK_SET) < 0)
        return -errno;

    int error = file_write(fd, image->bytes, image->length);

    return error && ftruncate(fd, offset) != 0 ? -errno : error;
}

/* Returns 1 to join, 0 to replace, or -EEXIST. */
static int should_join(const struct output *output, int fd, const struct stat *status)
{
    char start[HEADER_BYTES];
    struct file_header header;
    struct file_version now = file_version_of(status);
    bool is_profile =
        pread(fd, start, sizeof start, 0) == sizeof start && file_header_read(start, sizeof start, &header);
    bool written_since = status->st_size > 0 && memcmp(&now, &output->before, sizeof now) != 0;

    if (output->policy == OUTPUT_REPLACE)
        return 0;
    if (is_profile && header.run_id == output->run_id)
        return 1;
    if (written_since && output->policy == OUTPUT_SPARE_NEWER)
        return -EEXIST;
    return is_profile && written_since;
}

static void lock(int fd)
{
    for (int step = 0; step < LOCK_WAIT_STEPS && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; step++)
        nanosleep(&(struct timespec){.tv_nsec = LOCK_WAIT_STEP_NS}, NULL);
}

/* Returns -ESTALE if the file was replaced while we waited for its lock. */
static int save_once(const struct output *output, const struct buffer *image)
{
    struct stat opened, named;
    bool existed = access(output->path, F_OK) == 0;
    int fd = open(output->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

    if (fd < 0)
        return -errno;
    lock(fd);
    if (fstat(fd, &opened) != 0 || stat(output->path, &named) != 0 || !file_is_same(&opened, &named))
        return close_after(fd, -ESTALE);

    int error = should_join(output, fd, &opened);

    if (error >= 0)
        error = error ? write_from(fd, opened.st_size, image) : replace(output->path, image);
    if (error && !existed && opened.st_size == 0)
        unlink(output->path);
    return close_after(fd, error);
}

static int save_to_stream(const char *path, const struct buffer *image)
{
    /* Opening a pipe that nobody reads must fail rather than wait. */
    int fd = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    if (fd < 0)
        return -errno;
    fcntl(fd, F_SETFL, 0);
    return close_after(fd, file_write(fd, image->bytes, image->length));
}

static int save_whole(const struct output *output, const struct buffer *image)
{
    int error = -ESTALE;

    if (image->failed)
        return -ENOMEM;
    if (is_stream(output->path))
        return save_to_stream(output->path, image);
    for (int attempt = 0; attempt < MOST_REOPENS && error == -ESTALE; attempt++)
        error = save_once(output, image);
    return error;
}

/* Returns false unless the image has both kept spans and something else. */
static bool copy_without_trace(struct buffer *copy, const struct buffer *image, uint64_t run_id)
{
    struct reader reader;
    struct chunk chunk;
    bool had_trace = false;

    image_begin(copy, run_id);
    for (reader_open(&reader, image->bytes, image->length); reader_next(&reader, &chunk);) {
        had_trace |= chunk.type == CHUNK_TRACE;
        if (chunk.type != CHUNK_TRACE)
            buffer_append(copy, image->bytes + chunk.offset, reader.at - chunk.offset);
    }
    return had_trace && copy->length > (size_t)2 * HEADER_BYTES;
}

int output_save(const struct output *output, const struct buffer *image)
{
    struct buffer figures = {0};
    int error = save_whole(output, image);

    if ((error == -ENOSPC || error == -EDQUOT || error == -EFBIG) &&
        copy_without_trace(&figures, image, output->run_id))
        error = save_whole(output, &figures);
    buffer_free(&figures);
    return error;
}

bool output_has_room(const char *path, size_t bytes)
{
    char folder[PATH_MAX];
    struct statvfs disk;
    struct rlimit limit;

    if (is_stream(path))
        return true;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_version_at(path).bytes + bytes > limit.rlim_cur)
        return false;
    snprintf(folder, sizeof folder, "%.*s.", (int)(file_base_name(path) - path), path);
    if (statvfs(path, &disk) != 0 && statvfs(folder, &disk) != 0)
        return true;
    return disk.f_blocks == 0 || (uint64_t)disk.f_bavail * disk.f_frsize >= bytes;
}

void output_checkpoint_path(const char *output, uint64_t id, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%.*s" CHECKPOINT_INFIX "%08" PRIx32, PATH_MAX - 32, output, (uint32_t)id);
}

void output_remove_checkpoint(const char *output, uint64_t id)
{
    char path[PATH_MAX];

    output_checkpoint_path(output, id, path);
    unlink(path);
}

int output_save_in_place(const struct output *output, int fd, const struct buffer *image)
{
    struct stat status;

    lock(fd);

    int error = fstat(fd, &status) != 0 ? -errno : status.st_nlink == 0 ? -ENOENT : should_join(output, fd, &status);

    if (error >= 0)
        error = write_from(fd, error ? status.st_size : 0, image);
    flock(fd, LOCK_UN);
    return error;
}

int output_rescue(const struct buffer *image, char path[PATH_MAX])
{
    const char *folder = secure_getenv("TMPDIR");

    if (image->failed)
        return -ENOMEM;
    snprintf(path, PATH_MAX, "%s/rescued-%016" PRIx64 ".lapse", folder && *folder ? folder : "/tmp", random_id());

    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return -errno;

    int error = close_after(fd, file_write(fd, image->bytes, image->length));

    if (error)
        unlink(path);
    return error;
}
