#include "profile/profile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/file.h"
#include "profile/energy_store.h"

/* Only kept spans make a file much larger than this. */
#define LARGEST_READ_BYTES ((off_t)16 << 20)

#define ARRAYS_OF(p)                                                                                                   \
    {                                                                                                                  \
        &(p)->images, &(p)->runs, &(p)->processes, &(p)->sites, &(p)->paths, &(p)->threads, &(p)->frames, &(p)->nodes, \
            &(p)->series, &(p)->samples, &(p)->labels, &(p)->notes, &(p)->spans, &(p)->rings, &(p)->incidents,         \
            &(p)->queues, &(p)->periods, &(p)->local_sites, &(p)->strips, &(p)->shares, &(p)->teams, &(p)->ledgers,    \
            &(p)->ranks                                                                                                \
    }
#define MAPS_OF(p)                                                                                            \
    {                                                                                                         \
        &(p)->site_hashes, &(p)->run_ids, &(p)->process_ids, &(p)->queue_ids, &(p)->site_ids, &(p)->path_ids, \
            &(p)->thread_ids                                                                                  \
    }

void profile_add_image(struct profile *profile, struct buffer *bytes, const char *name)
{
    struct profile_image image = {.bytes = *bytes, .name = name};

    profile->images.failed |= bytes->failed;
    buffer_append(&profile->images, &image, sizeof image);
    if (profile->images.failed)
        buffer_free(bytes);
    *bytes = (struct buffer){0};
}

static bool map_if_large(int fd, struct buffer *bytes)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size <= LARGEST_READ_BYTES)
        return false;

    char *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (mapping != MAP_FAILED)
        *bytes =
            (struct buffer){.bytes = mapping, .length = (size_t)status.st_size, .capacity = (size_t)status.st_size};
    return mapping != MAP_FAILED;
}

int profile_add_file(struct profile *profile, const char *path)
{
    struct buffer bytes = {0};
    bool from_stdin = strcmp(path, "-") == 0;
    int fd = from_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return -errno;

    bool mapped = map_if_large(fd, &bytes);
    int error = mapped ? 0 : file_read(fd, &bytes, FILE_MAGIC_BYTES);

    if (!mapped && !error && reader_recognises(bytes.bytes, bytes.length))
        error = file_read(fd, &bytes, SIZE_MAX);
    if (!from_stdin)
        close(fd);
    if (error)
        buffer_free(&bytes);
    else
        profile_add_image(profile, &bytes, path);
    if (mapped && !profile->images.failed)
        PROFILE_ITEMS(profile, images, image)[PROFILE_COUNT(profile, images, image) - 1].mapped = true;
    return error;
}

bool profile_lacks_memory(const struct profile *profile)
{
    const struct buffer *arrays[] = ARRAYS_OF(profile);
    const struct map *maps[] = MAPS_OF(profile);
    bool failed = false;

    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        failed |= arrays[index]->failed;
    for (size_t index = 0; index < COUNT_OF(maps); index++)
        failed |= maps[index]->failed;
    return failed;
}

void profile_free(struct profile *profile)
{
    struct buffer *arrays[] = ARRAYS_OF(profile);
    struct map *maps[] = MAPS_OF(profile);

    for (size_t index = 0; index < PROFILE_COUNT(profile, images, image); index++)
        buffer_free(&PROFILE_ITEMS(profile, images, image)[index].bytes);
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, sites, site); index++) {
        const struct profile_site *site = profile_site_at(profile, index);

        if (site->name != site->recorded_name)
            free((char *)site->name);
    }
    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        buffer_free(arrays[index]);
    for (size_t index = 0; index < COUNT_OF(maps); index++)
        map_free(maps[index]);
    energy_store_free(profile->energy);
    profile->energy = NULL;
}
