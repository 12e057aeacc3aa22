/* Preloaded into each emulated program, in place of two calls that qemu-user refuses and that most tests need. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A byte at a time, since lapse may call this where malloc is not safe. */
static bool read_line(int fd, char *line, size_t capacity)
{
    size_t length = 0;

    while (length + 1 < capacity && read(fd, &line[length], 1) == 1 && line[length] != '\n')
        length++;
    line[length] = '\0';
    return length > 0;
}

static int open_file_at(uintptr_t address, off_t *offset)
{
    char line[PATH_MAX + 128], *rest;
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC), fd = -1;

    while (fd < 0 && read_line(maps, line, sizeof line)) {
        uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);

        if (start <= address && address < end && strchr(rest, '/')) {
            *offset = (off_t)(strtoul(rest + strlen(" rw-s "), NULL, 16) + (address - start));
            fd = open(strchr(rest, '/'), O_RDWR | O_CLOEXEC);
        }
    }
    close(maps);
    return fd;
}

/* A segment grows by an old size of zero. This makes that second mapping from the file's name. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
void *mremap(void *start, size_t old_bytes, size_t new_bytes, int flags, ...)
{
    if (old_bytes > 0)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number */
        return (void *)syscall(SYS_mremap, start, old_bytes, new_bytes, flags, NULL);

    off_t offset = 0;
    int fd = open_file_at((uintptr_t)start, &offset);
    void *mapping = mmap(NULL, new_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

    close(fd);
    if (mapping == MAP_FAILED)
        errno = ENOMEM;
    return mapping;
}

struct errand {
    int (*run)(void *);
    void *argument;
};

static void *run_with_own_descriptors(void *context)
{
    const struct errand *errand = context;

    if (unshare(CLONE_FILES) == 0)
        errand->run(errand->argument);
    return NULL;
}

/* Functions are named through a child that shares the program's memory. Here it is a thread, and has ended on return.
 */
int plain_clone(int (*run)(void *), void *stack_top, int flags, void *argument, ...) __asm__("__clone");

int plain_clone(int (*run)(void *), void *stack_top, int flags, void *argument, ...)
{
    pthread_t thread;

    if (flags != (CLONE_VM | CLONE_VFORK))
        return clone(run, stack_top, flags, argument);
    errno = pthread_create(&thread, NULL, run_with_own_descriptors, &(struct errand){run, argument});
    return errno == 0 && pthread_join(thread, NULL) == 0 ? getpid() : -1;
}
