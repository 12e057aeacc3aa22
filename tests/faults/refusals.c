/* Counts a process's requests for memory or for descriptors, and refuses those that the board names. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "board.h"

/* dlsym may allocate, so these are reached by their other names. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

_Thread_local bool refusals_suspended __attribute__((tls_model("initial-exec")));

static bool refuses(enum resource resource)
{
    if (board->resource != resource || board->refused_role != own_role || refusals_suspended)
        return false;

    int64_t request = ++board->requests;

    if (request < board->first_refused || request > board->last_refused)
        return false;
    errno = resource == MEMORY ? ENOMEM : EMFILE;
    return true;
}

void *malloc(size_t size)
{
    return refuses(MEMORY) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return refuses(MEMORY) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return refuses(MEMORY) ? NULL : __libc_realloc(ptr, size);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    return refuses(MEMORY) ? MAP_FAILED : REAL(mmap)(addr, len, prot, flags, fd, offset);
}

/* Nothing here asks for a fixed address. */
void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    return refuses(MEMORY) ? MAP_FAILED : REAL(mremap)(addr, old_len, new_len, flags);
}

int madvise(void *addr, size_t len, int advice)
{
    return refuses(MEMORY) ? -1 : REAL(madvise)(addr, len, advice);
}

pid_t fork(void)
{
    return refuses(MEMORY) ? -1 : REAL(fork)();
}

int open(const char *file, int oflag, ...)
{
    va_list arguments;

    va_start(arguments, oflag);

    mode_t mode = oflag & O_CREAT || (oflag & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;

    va_end(arguments);
    return refuses(DESCRIPTORS) ? -1 : REAL(open)(file, oflag, mode);
}

int socket(int domain, int type, int protocol)
{
    return refuses(DESCRIPTORS) ? -1 : REAL(socket)(domain, type, protocol);
}

int socketpair(int domain, int type, int protocol, int fds[2])
{
    return refuses(DESCRIPTORS) ? -1 : REAL(socketpair)(domain, type, protocol, fds);
}

int pipe2(int pipedes[2], int flags)
{
    return refuses(DESCRIPTORS) ? -1 : REAL(pipe2)(pipedes, flags);
}
