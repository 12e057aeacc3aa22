/* fault_gauge FILE COMMAND...: runs the command, and writes to FILE the CPU seconds of all its processes and the peak
 * KiB of the largest. A child of Python would inherit Python's peak. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define BROKEN 99

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    struct rusage usage;
    int status;
    pid_t child = argc > 2 ? fork() : -1;

    if (child == 0) {
        execvp(argv[2], argv + 2);
        _exit(BROKEN);
    }
    FILE *file = child > 0 && wait4(child, &status, 0, &usage) == child ? fopen(argv[1], "w") : NULL;

    if (!file)
        return BROKEN;
    fprintf(file, "%f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss);
    fclose(file);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
