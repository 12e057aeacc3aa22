#include "profile/profile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/file.h"

void profile_add_image(struct profile *profile, struct buffer *bytes, const char *name)
{
    struct profile_image image = {.bytes = *bytes, .name = name};

    profile->images.failed |= bytes->failed;
    buffer_append(&profile->images, &image, sizeof image);
    if (profile->images.failed)
        buffer_free(bytes);
    *bytes = (struct buffer){0};
}

int profile_add_file(struct profile *profile, const char *path)
{
    struct buffer bytes = {0};
    bool from_stdin = strcmp(path, "-") == 0;
    int fd = from_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return -errno;

    int error = file_read(fd, &bytes, FILE_MAGIC_BYTES);

    if (!error && reader_recognises(bytes.bytes, bytes.length))
        error = file_read(fd, &bytes, SIZE_MAX);
    if (!from_stdin)
        close(fd);
    if (error)
        buffer_free(&bytes);
    else
        profile_add_image(profile, &bytes, path);
    return error;
}

void profile_free(struct profile *profile)
{
    struct buffer *arrays[] = {&profile->images, &profile->runs,    &profile->processes, &profile->sites,
                               &profile->paths,  &profile->threads, &profile->frames,    &profile->nodes,
                               &profile->series, &profile->samples, &profile->labels,    &profile->notes};

    for (size_t index = 0; index < PROFILE_COUNT(profile, images, image); index++)
        buffer_free(&PROFILE_ITEMS(profile, images, image)[index].bytes);
    for (uint32_t index = 0; index < PROFILE_COUNT(profile, sites, site); index++) {
        const struct profile_site *site = profile_site_at(profile, index);

        if (site->name != site->recorded_name)
            free((char *)site->name);
    }
    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        buffer_free(arrays[index]);
}
