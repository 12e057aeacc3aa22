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
#include "text/hash.h"

/* A lock that is held for longer belongs to a stopped process, and must not hold up this one's exit. */
#define LOCK_WAIT_STEP_NS (2 * NS_PER_MS)
#define LOCK_WAIT_STEPS 2500
#define MOST_REOPENS 100

enum lock {
    LOCK_HELD,
    LOCK_STUCK,
    LOCK_UNSUPPORTED,
};

static bool is_stream(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static int close_after(int fd, int error)
{
    return close(fd) != 0 && !error ? -errno : error;
}

static int find_target(const char *path, char target[PATH_MAX])
{
    return realpath(path, target) || snprintf(target, PATH_MAX, "%s", path) < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static int name_beside(const char *target, uint64_t id, char temporary[PATH_MAX])
{
    int folder_length = (int)(file_base_name(target) - target);

    return snprintf(temporary, PATH_MAX, "%.*s.lapse-%016" PRIx64, folder_length, target, id) < PATH_MAX
               ? 0
               : -ENAMETOOLONG;
}

static int open_beside(const char *target, uint64_t id, char temporary[PATH_MAX])
{
    int error = name_beside(target, id, temporary);

    return error ? error : file_open(temporary, O_WRONLY | O_CREAT | O_EXCL, 0666);
}

/* Whoever holds a file's lock drafts its replacement under this id, so the next finds what a killed one has left. */
static uint64_t draft_id(const char *target)
{
    return hash_text(file_base_name(target));
}

static void remove_draft(const char *target)
{
    char draft[PATH_MAX];

    if (name_beside(target, draft_id(target), draft) == 0)
        unlink(draft);
}

/* Where it can, it never gives the file a name, which a kill would leave behind. */
static int open_nameless_beside(const char *target)
{
    char place[PATH_MAX];

    snprintf(place, sizeof place, "%.*s.", (int)(file_base_name(target) - target), target);

    int fd = file_open(place, O_WRONLY | O_TMPFILE, 0600);

    if (fd < 0 && (fd = open_beside(target, random_id(), place)) >= 0)
        unlink(place);
    return fd;
}

int output_check(const char *path)
{
    char target[PATH_MAX];

    if (is_stream(path))
        return access(path, W_OK) == 0 ? 0 : -errno;

    int fd = file_open(path, O_RDWR, 0);

    if (fd >= 0)
        close(fd);
    else if (fd != -ENOENT || !*file_base_name(path))
        return fd;

    int error = find_target(path, target);

    fd = error ? error : open_nameless_beside(target);
    return fd < 0 ? fd : close_after(fd, file_write(fd, FILE_MAGIC, FILE_MAGIC_BYTES));
}

static int open_stream(struct output_stream *stream, const char *path, enum lock lock)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    stream->fd = -1;
    stream->temporary[0] = '\0';
    if (exists && !S_ISREG(old.st_mode)) {
        stream->fd = file_open(path, O_WRONLY | O_NOCTTY, 0);
        return LESSER(stream->fd, 0);
    }
    int error = find_target(path, stream->target);

    if (error)
        return error;
    /* A stopped holder of the lock then finds its draft gone, and starts again rather than replace our file. */
    if (lock != LOCK_UNSUPPORTED)
        remove_draft(stream->target);
    if (lock == LOCK_HELD)
        stream->fd = open_beside(stream->target, draft_id(stream->target), stream->temporary);
    if (stream->fd < 0)
        stream->fd = open_beside(stream->target, random_id(), stream->temporary);
    if (stream->fd >= 0 && exists)
        fchmod(stream->fd, old.st_mode & 0777);
    return LESSER(stream->fd, 0);
}

int output_stream_open(struct output_stream *stream, const char *path)
{
    return open_stream(stream, path, LOCK_UNSUPPORTED);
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

static bool is_named(const char *path, const struct stat *opened)
{
    struct stat named;

    return stat(path, &named) == 0 && file_is_same(opened, &named);
}

/* Returns -ESTALE if another has replaced the `opened` file meanwhile, or is about to. */
static int replace(const char *path, const struct stat *opened, enum lock lock, const struct buffer *image)
{
    struct output_stream stream;
    int error = open_stream(&stream, path, lock);

    if (error)
        return error;
    error = file_write(stream.fd, image->bytes, image->length);
    error = output_stream_close(&stream, error || is_named(path, opened) ? error : -ESTALE);
    return error == -ENOENT ? -ESTALE : error;
}

/* Returns false unless a sound header of a chunk is there. That of a file reads as a chunk with no type or payload. */
static bool read_header_at(int fd, off_t offset, struct chunk_header *header)
{
    if (pread(fd, header, sizeof *header, offset) != sizeof *header ||
        header->crc != crc32_of(header, HEADER_CHECKED_BYTES))
        return false;
    if (reader_recognises((const char *)header, sizeof *header))
        *header = (struct chunk_header){0};
    return true;
}

int output_drop_torn_image(int fd)
{
    struct chunk_header header;
    off_t size = lseek(fd, 0, SEEK_END), whole = 0;

    if (size < HEADER_BYTES || (read_header_at(fd, size - HEADER_BYTES, &header) && header.type == CHUNK_END))
        return 0;
    for (off_t at = 0; at + HEADER_BYTES <= size;) {
        if (!read_header_at(fd, at, &header))
            return 0; /* damage rather than a tear, and a reader saves more of that than we would */
        at += HEADER_BYTES + (off_t)header.length;
        whole = header.type == CHUNK_END && at <= size ? at : whole;
    }
    return ftruncate(fd, whole) == 0 ? 0 : -errno;
}

/* A profile is a log, so adding to it leaves all that was there readable at every moment. `fd` has O_APPEND, so a
 * writer that was stopped while it held the lock does not write over those that gave up waiting. */
static int append(int fd, enum lock lock, const struct buffer *image)
{
    int error = lock == LOCK_HELD ? output_drop_torn_image(fd) : 0;

    if (!error && (error = file_write(fd, image->bytes, image->length)))
        output_drop_torn_image(fd);
    return error;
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

static enum lock take_lock(int fd)
{
    for (int step = 0; step < LOCK_WAIT_STEPS; step++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return LOCK_HELD;
        if (errno != EWOULDBLOCK)
            return LOCK_UNSUPPORTED;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_WAIT_STEP_NS}, NULL);
    }
    return LOCK_STUCK;
}

/* Returns -ESTALE if the file was replaced while we waited for its lock. */
static int save_once(const struct output *output, const struct buffer *image)
{
    struct stat opened;
    bool existed = access(output->path, F_OK) == 0;
    int fd = file_open(output->path, O_RDWR | O_CREAT | O_APPEND, 0666);

    if (fd < 0)
        return fd;

    enum lock lock = take_lock(fd);

    if (fstat(fd, &opened) != 0 || !is_named(output->path, &opened))
        return close_after(fd, -ESTALE);

    int error = should_join(output, fd, &opened);

    if (error >= 0)
        error = error ? append(fd, lock, image) : replace(output->path, &opened, lock, image);
    if (error && !existed && opened.st_size == 0 && is_named(output->path, &opened))
        unlink(output->path);
    return close_after(fd, error);
}

static int save_to_stream(const char *path, const struct buffer *image)
{
    /* Opening a pipe that nobody reads must fail rather than wait. */
    int fd = file_open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY, 0);

    if (fd < 0)
        return fd;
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
    remove_draft(path);
}

int output_save_in_place(const struct output *output, int fd, const struct buffer *image)
{
    struct stat status;
    enum lock lock = take_lock(fd);
    int error = fstat(fd, &status) != 0 ? -errno : status.st_nlink == 0 ? -ENOENT : should_join(output, fd, &status);

    if (error == 0 && ftruncate(fd, 0) != 0)
        error = -errno;
    if (error >= 0)
        error = append(fd, lock, image);
    flock(fd, LOCK_UN);
    return error;
}

int output_rescue(const struct buffer *image, char path[PATH_MAX])
{
    const char *folder = secure_getenv("TMPDIR");

    if (image->failed)
        return -ENOMEM;
    snprintf(path, PATH_MAX, "%s/rescued-%016" PRIx64 ".lapse", folder && *folder ? folder : "/tmp", random_id());

    int fd = file_open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);

    if (fd < 0)
        return fd;

    int error = close_after(fd, file_write(fd, image->bytes, image->length));

    if (error)
        unlink(path);
    return error;
}
