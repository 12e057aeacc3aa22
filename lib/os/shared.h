/* Files on tmpfs that one process maps and others read. Results are 0 or -errno unless stated. */
#ifndef LAPSE_OS_SHARED_H
#define LAPSE_OS_SHARED_H

#include <limits.h>

#include "os/compiler.h"

#define SHARED_DEFAULT_ROOT "/dev/shm"

int shared_folder_name(const char *root, unsigned user, char folder[PATH_MAX]);

/* Names this user's folder under `root`, and makes it if asked. -EPERM if others own it or may enter it. */
int shared_folder(const char *root, bool make, char folder[PATH_MAX]);

/* Calls `visit` for each file in `folder`, until it returns false. Uses no malloc. */
int shared_list(const char *folder, bool (*visit)(int folder_fd, const char *name, void *context), void *context);

/* Makes a sparse file of `file_bytes` and maps its first `mapped_bytes`. The mapping holds the file's lock and is
 * left out of child processes, so a free lock means that the owner is gone. No descriptor stays open. */
int shared_create(const char *path, size_t file_bytes, size_t mapped_bytes, void **mapping);

/* Maps the `bytes` of the file that follow the mapping that ends at `end`, or returns NULL. It needs no descriptor
 * and no name, so it works after the file is deleted or the program has dropped its rights. */
void *shared_map_more(void *end, size_t bytes);

/* Undoes shared_map_more(). */
void shared_unmap_more(void *start, size_t bytes);

/* Gives zeroed, mapped bytes their pages, so that a full tmpfs is an error here and never a SIGBUS later. */
int shared_reserve(void *start, size_t bytes);

/* Whether the process that made the file still maps it. */
bool shared_owner_lives(int fd);

#endif
