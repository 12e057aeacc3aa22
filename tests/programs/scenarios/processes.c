/* Programs that make processes, or change what they are. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "scenario.h"

#define NOBODY 65534

static void reap(pid_t child)
{
    int status;

    require(waitpid(child, &status, 0) == child && status == 0, "the child failed");
}

static pid_t make_child(const char *way)
{
    char *again[] = {program_invocation_name, "names", "in child", "in child", "in child", NULL};
    pid_t child = -1;

    if (strcmp(way, "fork") == 0)
        return fork();
    if (strcmp(way, "clone") == 0)
        return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); /* no fork handler runs */
    if (strcmp(way, "posix_spawn") == 0) {
        posix_spawn(&child, again[0], NULL, NULL, again, environ);
        return child;
    }
    child = vfork();
    if (child == 0) {
        execv(again[0], again);
        _exit(1);
    }
    return child;
}

/* A child that is a copy goes on to end the spans that were open. */
SCENARIO(makes_child)
{
    LAPSE_SCOPE("main");
    run_spans("in parent", 2);
    LAPSE_BEGIN("spawning");

    pid_t child = make_child(arguments[0]);

    if (child == 0)
        run_spans("in child", 3);
    else
        reap(child);
    LAPSE_END();
    if (child != 0)
        run_spans("in parent", 2);
}

SCENARIO(many_children)
{
    LAPSE_SCOPE("main");

    for (long index = 0; index < number(arguments[0]); index++) {
        pid_t child = fork();

        if (child == 0) {
            run_spans("in child", 1);
            _exit(0);
        }
        reap(child);
    }
}

SCENARIO(replaces_itself)
{
    run_spans("before exec", 1);
    execl(program_invocation_name, program_invocation_name, "steps", NULL);
}

/* Closes every descriptor and gives the low numbers to files of its own, which must stay empty. */
SCENARIO(becomes_daemon)
{
    run_spans("before", 1);
    if (fork() != 0)
        exit(0);
    setsid();
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    for (int fd = 0; fd < 1000; fd++)
        open("data", O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (int waits = 0; waits < 6000 && access("go", F_OK) != 0; waits++)
        usleep(10000);
    require(chdir("/") == 0, "chdir");
    run_spans("serving", 3);
}

SCENARIO(drops_root)
{
    if (arguments[0])
        run_spans("as root", 1);
    require(setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "setuid");
    for (int index = 0; index < 2000; index++) {
        char name[32];

        snprintf(name, sizeof name, "as nobody %d", index);
        run_spans(name, 1);
    }
}

SCENARIO(lists_descriptors)
{
    run_spans("step", 1);
    for (int fd = 0; fd < 256; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d\n", fd);
}
