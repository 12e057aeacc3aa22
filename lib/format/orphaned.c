#include "format/orphaned.h"

#include <unistd.h>

#include "format/output.h"
#include "format/seal.h"
#include "os/shared.h"

static int seal_if_orphaned(struct buffer *image, const char *root, struct segment_name name, struct buffer *sealed)
{
    struct segment_file file = {name, folder_open(root, name)};
    int error = 0;

    if (file.fd < 0)
        return file.fd;
    if (!shared_owner_lives(file.fd) && (error = seal_file(image, file)) == 0)
        buffer_append(sealed, &name, sizeof name);
    close(file.fd);
    return sealed->failed ? -ENOMEM : error;
}

int orphaned_seal(struct buffer *image, const char *root, uint64_t run_id, struct buffer *sealed)
{
    struct buffer names = {0};
    int error = folder_list(root, run_id, &names);

    error = error_is_shortage(error) ? error : 0; /* a folder that cannot be used has nothing of ours */
    for (size_t index = 0; index < BUFFER_COUNT(&names, struct segment_name); index++) {
        int failure = seal_if_orphaned(image, root, BUFFER_ITEMS(&names, struct segment_name)[index], sealed);

        error = error_is_shortage(failure) ? failure : error;
    }
    buffer_free(&names);
    return error;
}

void orphaned_remove(const char *root, const struct buffer *sealed, const char *output)
{
    for (size_t index = 0; index < BUFFER_COUNT(sealed, struct segment_name); index++) {
        struct segment_name name = BUFFER_ITEMS(sealed, struct segment_name)[index];

        folder_remove(root, geteuid(), name);
        output_remove_checkpoint(output, name.process_id);
    }
}
