/* The product's surroundings. The linker sends its calls of NAME to __wrap_NAME, so that a run repeats exactly, and no
 * input can end this program, start another, or reach a process outside. */
#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "charm/files.h"
#include "companions.h"
#include "energy/sensors.h"
#include "fuzz.h"
#include "live/recorders.h"

#define PID 100
#define MOST_WORDS 32

#define WRAP(result, name, ...)        \
    result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

_Noreturn void __real_exit(int status);
pid_t __real_fork(void);
int __real_stat(const char *path, struct stat *status);

static uint64_t last_id;
static jmp_buf *way_out;
static int exit_status;

WRAP(uint64_t, random_id, void)
{
    return hash_mix(++last_id, 0) >> 1 | 1;
}

WRAP(pid_t, getpid, void)
{
    return PID;
}

WRAP(uint32_t, thread_system_id, void)
{
    static uint32_t next = PID; /* threads run one at a time */
    static _Thread_local uint32_t own;

    return own = own ? own : next++;
}

WRAP(void, thread_system_name, uint32_t thread_id, char name[SYSTEM_THREAD_NAME_BYTES])
{
    snprintf(name, SYSTEM_THREAD_NAME_BYTES, "task %u", thread_id);
}

WRAP(struct usage, usage_of_self, void)
{
    return (struct usage){.cpu_ns = 3000000, .peak_bytes = 5000000};
}

WRAP(struct thread_usage, usage_of_thread, void)
{
    return (struct thread_usage){.cpu_ns = clock_thread_cpu_ns(), .waits = 1, .preemptions = 2, .faults = 3};
}

WRAP(void, process_command_line, char *line, size_t capacity)
{
    snprintf(line, capacity, "solver -n 3");
}

WRAP(int, gethostname, char *name, size_t capacity)
{
    snprintf(name, capacity, "host");
    return 0;
}

/* A Charm++ set takes its id from the inode of its .sts. */
WRAP(int, stat, const char *path, struct stat *status)
{
    int result = __real_stat(path, status);

    if (has_ending(path, STS_ENDING))
        status->st_dev = status->st_ino = 1;
    return result;
}

WRAP(pid_t, fork, void)
{
    errno = EAGAIN;
    return -1;
}

WRAP(bool, recorders_require, struct recorders *recorders, uint32_t pid)
{
    (void)recorders, (void)pid;
    return false;
}

WRAP(void, exit, int status)
{
    if (!way_out)
        __real_exit(status);
    exit_status = status;
    longjmp(*way_out, 1);
}

/* As in a build without zlib, SQLite and OTF2, on a machine with no GPU. */

bool companion_find(const char *file, const char *package, char path[PATH_MAX])
{
    (void)file, (void)package;
    path[0] = '\0';
    return false;
}

void nvml_find(struct sensors *sensors)
{
    (void)sensors;
}

void put_file(const char *path, const void *bytes, size_t length)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0777);

    REQUIRE(fd >= 0 && file_write(fd, bytes, length) == 0);
    close(fd);
}

struct buffer get_file(const char *path)
{
    struct buffer bytes = {0};
    int fd = open(path, O_RDONLY);

    if (fd >= 0) {
        file_read(fd, &bytes, SIZE_MAX);
        close(fd);
    }
    return bytes;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

char *take_part(const char **rest, char divider)
{
    const char *end = strchrnul(*rest, divider);
    char *part = strndup(*rest, (size_t)(end - *rest));

    REQUIRE(part);
    *rest = end + (*end != '\0');
    return part;
}

static int run_until_exit(const struct command *command, char **arguments)
{
    jmp_buf here;

    way_out = &here;
    if (setjmp(here) == 0)
        exit_status = command->run(arguments);
    way_out = NULL;
    return exit_status;
}

int run_words(const struct command *command, const char *const *words)
{
    static bool is_captured;
    char *arguments[MOST_WORDS + 1] = {0};

    for (size_t index = 0; index < MOST_WORDS && words[index]; index++)
        arguments[index] = (char *)words[index];
    if (!is_captured)
        is_captured = dup2(memfd_create("printed", 0), STDOUT_FILENO) >= 0;
    REQUIRE(ftruncate(STDOUT_FILENO, 0) == 0 && lseek(STDOUT_FILENO, 0, SEEK_SET) == 0);

    int status = run_until_exit(command, arguments);

    fflush(stdout);
    return status;
}

struct buffer *printed(void)
{
    static struct buffer text;

    text.length = 0;
    REQUIRE(lseek(STDOUT_FILENO, 0, SEEK_SET) == 0 && file_read(STDOUT_FILENO, &text, SIZE_MAX) == 0);
    return &text;
}

void run_in_child(void (*program)(void), uint64_t seed)
{
    int status = -1;
    pid_t child = __real_fork();

    if (child == 0) {
        last_id = seed << 32;
        program();
        _exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}
