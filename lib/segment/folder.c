#include "segment/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/shared.h"

#define NAME_FORMAT "%016" PRIx64 "-%016" PRIx64 ".seg"
#define NAME_LENGTH 37
#define ABANDONED_AFTER_S 60

struct listing {
    uint64_t run_id;
    struct buffer *names;
};

static void append_name(char folder[PATH_MAX], struct segment_name name)
{
    size_t length = strlen(folder);

    snprintf(folder + length, PATH_MAX - length, "/" NAME_FORMAT, name.run_id, name.process_id);
}

static bool add_to_totals(int folder_fd, const char *name, void *context)
{
    struct folder_totals *totals = context;
    struct stat status;

    if (fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        totals->segments++;
        totals->bytes += (uint64_t)status.st_blocks * 512;
    }
    return totals->segments < FOLDER_MAX_SEGMENTS;
}

struct folder_totals folder_measure(const char *folder)
{
    struct folder_totals totals = {0};

    shared_list(folder, add_to_totals, &totals);
    return totals;
}

int folder_new_path(const char *root, const struct segment_identity *identity, char path[PATH_MAX])
{
    int error = shared_folder(root, true, path);

    if (error)
        return error;

    struct folder_totals totals = folder_measure(path);

    if (totals.segments >= FOLDER_MAX_SEGMENTS || totals.bytes >= FOLDER_MAX_BYTES)
        return -EDQUOT;
    append_name(path, (struct segment_name){identity->run_id, identity->process_id});
    return 0;
}

static bool add_to_listing(int folder_fd, const char *text, void *context)
{
    const struct listing *listing = context;
    char spelled[NAME_LENGTH + 1];

    (void)folder_fd;
    if (strlen(text) != NAME_LENGTH)
        return true;

    struct segment_name name = {strtoull(text, NULL, 16), strtoull(text + 17, NULL, 16)};

    snprintf(spelled, sizeof spelled, NAME_FORMAT, name.run_id, name.process_id);
    if (strcmp(spelled, text) == 0 && (listing->run_id == 0 || listing->run_id == name.run_id))
        buffer_append(listing->names, &name, sizeof name);
    return true;
}

int folder_list(const char *root, uint64_t run_id, struct buffer *names)
{
    char folder[PATH_MAX];
    int error = shared_folder(root, false, folder);

    if (!error)
        error = shared_list(folder, add_to_listing, &(struct listing){run_id, names});
    if (error == -ENOENT)
        return 0;
    return names->failed ? -ENOMEM : error;
}

int folder_open(const char *root, struct segment_name name)
{
    char path[PATH_MAX];
    struct stat status;
    int error = shared_folder(root, false, path);

    if (error)
        return error;
    append_name(path, name);

    int fd = file_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);

    if (fd < 0)
        return fd;
    if (fstat(fd, &status) == 0 && status.st_size == 0) {
        /* Its maker has yet to lock it, or was killed before it could. The calendar may have been set back since. */
        if (labs(time(NULL) - status.st_mtime) > ABANDONED_AFTER_S)
            unlink(path);
        close(fd);
        return -ENOENT;
    }
    return fd;
}

void folder_remove(const char *root, unsigned user, struct segment_name name)
{
    char path[PATH_MAX];

    if (shared_folder_name(root, user, path) == 0) {
        append_name(path, name);
        unlink(path);
    }
}
