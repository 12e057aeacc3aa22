#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "os/clock.h"

struct file_version file_version_of(const struct stat *status)
{
    if (status->st_size == 0)
        return (struct file_version){0};
    return (struct file_version){
        .inode = status->st_ino,
        .bytes = (uint64_t)status->st_size,
        .modified_ns = (uint64_t)status->st_mtim.tv_sec * NS_PER_S + (uint64_t)status->st_mtim.tv_nsec,
    };
}

struct file_version file_version_at(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? file_version_of(&status) : (struct file_version){0};
}

unsigned file_plug_streams(void)
{
    unsigned plugged = 0;

    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        int fd = fcntl(stream, F_GETFD) < 0 ? open("/", O_PATH | O_CLOEXEC) : -1;

        if (fd > STDERR_FILENO)
            close(fd);
        else if (fd >= 0)
            plugged |= 1U << fd;
    }
    return plugged;
}

void file_unplug_streams(unsigned plugged)
{
    KEEP_ERRNO;

    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (plugged & 1U << stream)
            close(stream);
}

int file_open(const char *path, int flags, mode_t mode)
{
    unsigned plugged = file_plug_streams();
    int fd = open(path, flags | O_CLOEXEC, mode);

    file_unplug_streams(plugged);
    return fd < 0 ? -errno : fd;
}

size_t file_read_text(const char *path, char *text, size_t capacity)
{
    int fd = file_open(path, O_RDONLY, 0);
    ssize_t got = fd < 0 ? 0 : read(fd, text, capacity - 1);
    size_t length = got < 0 ? 0 : (size_t)got;

    if (fd >= 0)
        close(fd);
    text[length] = '\0';
    return length;
}

int file_read(int fd, struct buffer *contents, size_t most_bytes)
{
    while (most_bytes > 0) {
        if (!buffer_reserve(contents, 4096))
            return -ENOMEM;

        size_t room = LESSER(contents->capacity - contents->length, most_bytes);
        ssize_t got = read(fd, contents->bytes + contents->length, room);

        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -errno;
        if (got > 0) {
            contents->length += (size_t)got;
            most_bytes -= (size_t)got;
        }
    }
    return 0;
}

static int write_whole(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t wrote = write(fd, bytes, length);

        if (wrote < 0 && errno != EINTR)
            return -errno;
        if (wrote > 0) {
            bytes += wrote;
            length -= (size_t)wrote;
        }
    }
    return 0;
}

int file_write(int fd, const void *bytes, size_t length)
{
    sigset_t fatal, before, pending;

    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    sigpending(&pending);

    int error = write_whole(fd, bytes, length);
    int raised = error == -EPIPE ? SIGPIPE : SIGXFSZ;

    /* Take back the signal that we caused, but not one that the program was already owed. */
    if ((error == -EPIPE || error == -EFBIG) && !sigismember(&pending, raised)) {
        sigemptyset(&fatal);
        sigaddset(&fatal, raised);
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int file_absolute(const char *path, char absolute[PATH_MAX])
{
    size_t used = 0;

    if (path[0] != '/') {
        if (!getcwd(absolute, PATH_MAX - 1))
            return -errno;
        used = strlen(absolute);
        if (used > 1)
            absolute[used++] = '/';
    }
    if (used + strlen(path) >= PATH_MAX)
        return -ENAMETOOLONG;
    memcpy(absolute + used, path, strlen(path) + 1);
    return 0;
}

const char *file_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}
