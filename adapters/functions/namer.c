#include "namer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/image.h"

#define LIST_BYTES 4096
#define STACK_BYTES 65536
#define HEX_BYTES 17

/* The same as clone(), which ThreadSanitizer would take for a fork. */
int plain_clone(int (*run)(void *), void *stack_top, int flags, void *argument, ...) __asm__("__clone");

/* Copied at the start, since the program may change its environment and its folder. */
static char program[PATH_MAX + sizeof NAMER_PROGRAM], included[LIST_BYTES], excluded[LIST_BYTES];
static char library_path[4 * PATH_MAX];

static _Alignas(16) char go_between_stack[STACK_BYTES], namer_stack[STACK_BYTES];

struct errand {
    const struct object *object;
    const char *const *arguments;
    struct reply reply;
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value ? value + strspn(value, " \t\r\n") : "";
}

void namer_start(void)
{
    if (realpath(object_at((uintptr_t)program).path, program))
        memcpy(strrchr(program, '/') + 1, NAMER_PROGRAM, sizeof NAMER_PROGRAM);
    snprintf(included, sizeof included, "%s", variable("LAPSE_INCLUDE_FUNCTIONS"));
    snprintf(excluded, sizeof excluded, "%s", variable("LAPSE_EXCLUDE_FUNCTIONS"));
    snprintf(library_path, sizeof library_path, "LD_LIBRARY_PATH=%s", variable("LD_LIBRARY_PATH"));
}

bool namer_is_selective(void)
{
    return included[0];
}

static int fail(struct errand *errand, const char *what, int error)
{
    if (!errand->reply.failed)
        errand->reply = (struct reply){NULL, what, error};
    return 1;
}

static int become_namer(void *context)
{
    static const char *const environment[] = {library_path, NULL};
    struct errand *errand = context;

    syscall(SYS_execve, program, errand->arguments, environment);
    return fail(errand, "cannot run " NAMER_PROGRAM, errno);
}

static bool read_all(int fd, void *into, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        long length = syscall(SYS_read, fd, (char *)into + done, bytes - done);

        if (length <= 0)
            return false;
        done += (size_t)length;
    }
    return true;
}

static int receive(struct errand *errand, int fd)
{
    struct answer header;

    if (!read_all(fd, &header, sizeof header) || header.bytes < sizeof header)
        return fail(errand, NAMER_PROGRAM " gave no answer", ENODATA);

    struct answer *answer = mmap(NULL, header.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (answer == MAP_FAILED)
        return fail(errand, "cannot keep the names", errno);
    *answer = header;
    if (!read_all(fd, answer + 1, header.bytes - sizeof header)) {
        namer_free(answer);
        return fail(errand, NAMER_PROGRAM " gave only part of an answer", ENODATA);
    }
    errand->reply.answer = answer;
    return 0;
}

/* It shares the program's memory, but has descriptors of its own. It is there because a process that has called exec
 * sends SIGCHLD to its parent and shows in wait(), whatever clone() was told. */
static int go_between(void *context)
{
    struct errand *errand = context;
    int file = image_open_file(errand->object), ends[2];

    if (file < 0)
        return fail(errand, file == -ESTALE ? "its file has been replaced" : "cannot read its file", -file);
    if (file != STDIN_FILENO)
        syscall(SYS_dup3, file, STDIN_FILENO, 0);
    syscall(SYS_fcntl, STDIN_FILENO, F_SETFD, 0);
    syscall(SYS_close, STDOUT_FILENO);
    syscall(SYS_close, STDERR_FILENO);
#ifdef SYS_close_range
    syscall(SYS_close_range, STDERR_FILENO, UINT_MAX, 0);
#endif
    /* The ends get the numbers 1 and 2, the wrong way round. */
    if (syscall(SYS_pipe2, ends, 0) != 0)
        return fail(errand, "cannot make a pipe", errno);

    int reading = (int)syscall(SYS_fcntl, ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    syscall(SYS_dup3, ends[1], STDOUT_FILENO, 0);
    syscall(SYS_close, ends[1]);

    int namer = plain_clone(become_namer, namer_stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, errand);

    if (namer < 0)
        return fail(errand, "cannot start " NAMER_PROGRAM, errno);
    syscall(SYS_close, STDOUT_FILENO);
    receive(errand, reading);
    syscall(SYS_close, reading);
    syscall(SYS_wait4, namer, NULL, 0, NULL);
    return 0;
}

static struct reply ask(const struct object *object, const char *const *arguments)
{
    struct errand errand = {.object = object, .arguments = arguments};
    int child = plain_clone(go_between, go_between_stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, &errand);

    if (child < 0)
        fail(&errand, "cannot start " NAMER_PROGRAM, errno);
    else
        syscall(SYS_wait4, child, NULL, __WCLONE, NULL);
    if (!errand.reply.answer)
        fail(&errand, NAMER_PROGRAM " gave no answer", ENODATA);
    return errand.reply;
}

static const char *in_hex(char text[HEX_BYTES], uintptr_t offset)
{
    snprintf(text, HEX_BYTES, "%" PRIxPTR, offset);
    return text;
}

struct reply namer_ask_functions(const struct object *object, uintptr_t from, uintptr_t to)
{
    char texts[2][HEX_BYTES];

    return ask(object, (const char *[]){NAMER_PROGRAM, "functions", in_hex(texts[0], from), in_hex(texts[1], to),
                                        object->path, included, excluded, NULL});
}

struct reply namer_ask_catch(const struct object *object, uintptr_t offset)
{
    char text[HEX_BYTES];

    return ask(object, (const char *[]){NAMER_PROGRAM, "catch", in_hex(text, offset), NULL});
}

void namer_free(struct answer *answer)
{
    if (answer)
        munmap(answer, answer->bytes);
}
