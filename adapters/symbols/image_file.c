/* Finds the file of a loaded object. The loader's name for it may be relative to a folder that the program has left. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "image.h"

static bool is_file_of(int fd, const struct object *object)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (pread(fd, &header, sizeof header, 0) != sizeof header || header.e_phnum != object->segment_count)
        return false;
    for (size_t index = 0; index < object->segment_count; index++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + index * sizeof segment)) != sizeof segment ||
            memcmp(&segment, &object->segments[index], sizeof segment) != 0)
            return false;
    return true;
}

static int open_checked(const char *path, const struct object *object)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return -errno;
    if (is_file_of(fd, object))
        return fd;
    close(fd);
    return -ESTALE;
}

/* Returns the path in `line`, a line of /proc/self/maps, if that maps `address`. */
static const char *path_if_mapped(const char *line, uintptr_t address)
{
    char *dash;

    return strtoull(line, &dash, 16) <= address && address < strtoull(dash + 1, NULL, 16) ? strchr(line, '/') : NULL;
}

static int open_by_mapping(const struct object *object)
{
    char chunk[1024], line[PATH_MAX];
    const char *path = NULL;
    size_t filled = 0;
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

    if (maps < 0)
        return -errno;
    for (ssize_t length; !path && (length = read(maps, chunk, sizeof chunk)) > 0;) {
        for (ssize_t at = 0; at < length && !path; at++) {
            line[filled] = chunk[at];
            if (chunk[at] == '\n') {
                line[filled] = '\0';
                path = path_if_mapped(line, object->begin);
            }
            filled = chunk[at] == '\n' ? 0 : filled + (filled + 1 < sizeof line);
        }
    }
    close(maps);
    return path ? open_checked(path, object) : -ENOENT;
}

int image_open_file(const struct object *object)
{
    int named = open_checked(*object->path ? object->path : "/proc/self/exe", object);
    int mapped = named < 0 ? open_by_mapping(object) : named;

    return mapped < 0 ? named : mapped;
}
