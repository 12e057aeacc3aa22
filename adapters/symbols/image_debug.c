/* Finds a separate debug file in the places where gdb looks. Its build id must be the object's. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "image.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define ID_SECTION ".note.gnu.build-id"
#define BEFORE_ID (sizeof(ElfW(Nhdr)) + sizeof "GNU")

static struct image open_matching(const char *path, const struct image *image, const ElfW(Shdr) * id)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return (struct image){0};

    struct image debug = image_map(fd);
    const ElfW(Shdr) *its_id = image_section(&debug, ID_SECTION);

    close(fd);
    if (!its_id || its_id->sh_size != id->sh_size ||
        memcmp(debug.bytes + its_id->sh_offset, image->bytes + id->sh_offset, id->sh_size) != 0)
        image_close(&debug);
    return debug;
}

static struct image open_by_id(const struct image *image, const ElfW(Shdr) * id)
{
    const unsigned char *note = image_part(image, id->sh_offset, id->sh_size);
    char path[PATH_MAX] = DEBUG_ROOT "/.build-id/";
    size_t length = strlen(path);

    for (size_t at = BEFORE_ID; at < id->sh_size && length < NAME_MAX; at++)
        length += (size_t)snprintf(path + length, sizeof path - length, "%02x%s", note[at], at == BEFORE_ID ? "/" : "");
    snprintf(path + length, sizeof path - length, ".debug");
    return open_matching(path, image, id);
}

struct image image_open_debug(const struct image *image, const char *path)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    const ElfW(Shdr) *id = image_section(image, ID_SECTION), *link = image_section(image, ".gnu_debuglink");
    struct image debug = id ? open_by_id(image, id) : (struct image){0};
    char candidate[PATH_MAX];

    for (size_t index = 0; id && link && !debug.bytes && index < sizeof places / sizeof *places; index++) {
        snprintf(candidate, sizeof candidate, "%s%.*s%s%.*s", places[index][0], (int)(basename(path) - path), path,
                 places[index][1], (int)(link->sh_size < NAME_MAX ? link->sh_size : NAME_MAX),
                 image->bytes + link->sh_offset);
        debug = open_matching(candidate, image, id);
    }
    return debug;
}
