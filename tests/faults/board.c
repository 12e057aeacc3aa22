#include "board.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SETTING "FAULT_BOARD="

static struct board blank;
struct board *board = &blank;
enum role own_role;

/* The library is linked with -z initfirst, so this runs before the constructor of liblapse. It precedes that of
 * libc too, so the name and the environment come from its arguments. */
__attribute__((constructor)) static void join_trial(int count, char **arguments, char **environment)
{
    const char *path = NULL, *name = count > 0 ? basename(arguments[0]) : "";
    enum role role = strcmp(name, "fault_subject") == 0 ? PROGRAM : strncmp(name, "lapse", 5) == 0 ? COMMAND : NOBODY;

    for (; *environment; environment++)
        if (strncmp(*environment, SETTING, strlen(SETTING)) == 0)
            path = *environment + strlen(SETTING);
    if (!path || role == NOBODY)
        return;

    int fd = open(path, O_RDWR);

    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (board == MAP_FAILED)
        abort();
    close(fd);
    own_role = role;
    board->pid[role] = getpid();
    stage_enter(STARTING);
}
