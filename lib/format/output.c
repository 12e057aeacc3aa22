#include "format/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "format/reader.h"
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

static int replace(const char *path, const struct stat *old, const struct buffer *image)
{
    char target[PATH_MAX], temporary[PATH_MAX];
    int fd = open_beside(path, target, temporary);

    if (fd < 0)
        return fd;
    fchmod(fd, old->st_mode & 0777);

    int error = close_after(fd, file_write(fd, image->bytes, image->length));

    if (!error && rename(temporary, target) != 0)
        error = -errno;
    if (error)
        unlink(temporary);
    return error;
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
        error = error ? write_from(fd, opened.st_size, image) : replace(output->path, &opened, image);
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

int output_save(const struct output *output, const struct buffer *image)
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
