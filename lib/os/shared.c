#include "os/shared.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/file.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static size_t page_bytes(void)
{
    return (size_t)getpagesize();
}

int shared_folder_name(const char *root, unsigned user, char folder[PATH_MAX])
{
    /* Half of the limit leaves room for any file name. */
    return snprintf(folder, PATH_MAX, "%s/lapse-%u", root, user) < PATH_MAX / 2 ? 0 : -ENAMETOOLONG;
}

int shared_folder(const char *root, bool make, char folder[PATH_MAX])
{
    struct stat status;

    if (shared_folder_name(root, geteuid(), folder) != 0)
        return -ENAMETOOLONG;
    if (make && mkdir(folder, 0700) != 0 && errno != EEXIST)
        return -errno;
    if (lstat(folder, &status) != 0)
        return -errno;
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & 0077)
        return -EPERM;
    return 0;
}

int shared_list(const char *folder, bool (*visit)(int folder_fd, const char *name, void *context), void *context)
{
    _Alignas(struct dirent64) char entries[1024];
    int fd = file_open(folder, O_RDONLY | O_DIRECTORY, 0);
    bool wanted = true;
    long length = 0;

    if (fd < 0)
        return fd;
    while (wanted && (length = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; wanted && at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);

            if (entry->d_name[0] != '.')
                wanted = visit(fd, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    int error = length < 0 ? -errno : 0;

    close(fd);
    return error;
}

int shared_create(const char *path, size_t file_bytes, size_t mapped_bytes, void **mapping)
{
    int fd = file_open(path, O_RDWR | O_CREAT | O_EXCL, 0600);

    if (fd < 0)
        return fd;
    /* The lock comes before the size: sweepers leave an empty file alone. */
    *mapping = MAP_FAILED;
    if (fchmod(fd, 0600) == 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && ftruncate(fd, (off_t)file_bytes) == 0)
        *mapping = mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    int error = *mapping == MAP_FAILED ? -errno : 0;

    if (error)
        unlink(path);
    else
        madvise(*mapping, mapped_bytes, MADV_DONTFORK);
    close(fd);
    return error;
}

void *shared_map_more(void *end, size_t bytes)
{
    /* With an old size of zero, mremap makes a second mapping of the same file from that page on. */
    char *mapping = mremap((char *)end - page_bytes(), 0, page_bytes() + bytes, MREMAP_MAYMOVE);

    return mapping == MAP_FAILED ? NULL : mapping + page_bytes();
}

void shared_unmap_more(void *start, size_t bytes)
{
    munmap((char *)start - page_bytes(), page_bytes() + bytes);
}

/* qemu-user agrees to any advice and does nothing. Readers pass over a block with holes, so its spans would be lost. */
static bool advice_is_heeded(void)
{
    return madvise(NULL, 0, -1) != 0;
}

int shared_reserve(void *start, size_t bytes)
{
    size_t into_page = (uintptr_t)start % page_bytes();

    if (advice_is_heeded()) {
        if (madvise((char *)start - into_page, into_page + bytes, MADV_POPULATE_WRITE) == 0)
            return 0;
        if (errno != EINVAL)
            return errno == EFAULT ? -ENOSPC : -errno;
    }
    /* Before Linux 5.14: have the kernel write to each page, which fails where our own write would fault. */
    for (size_t at = 0; at < bytes; at += page_bytes()) {
        if (syscall(SYS_clock_getres, CLOCK_MONOTONIC, (char *)start + at) != 0)
            return -ENOSPC;
        memset((char *)start + at, 0, sizeof(struct timespec));
    }
    return 0;
}

bool shared_owner_lives(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return true;
    flock(fd, LOCK_UN);
    return false;
}
