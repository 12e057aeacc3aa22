#include "launch/program.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "launch/sections.h"
#include "os/file.h"
#include "segment/llm_terms.h"

/* A key of its models, which of all llama.cpp only the library spells so. */
#define LLAMA_MARK "%s.attention.head_count_kv"

/* Finds what execvp() would run. */
static bool find_program(const char *name, char path[PATH_MAX], struct stat *status)
{
    const char *searched = getenv("PATH");
    const char *folders = strchr(name, '/') ? "" : searched ? searched : "/bin:/usr/bin";

    for (size_t length;; folders += length + 1) {
        length = strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", (int)length, folders, length ? "/" : "", name);
        if (stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0)
            return true;
        if (!folders[length])
            return false;
    }
}

bool program_find(const char *name, char path[PATH_MAX])
{
    return find_program(name, path, &(struct stat){0});
}

static bool has_loader(int fd, const Elf64_Ehdr *header)
{
    Elf64_Phdr segment;

    for (size_t index = 0; index < header->e_phnum; index++) {
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + index * sizeof segment)) != sizeof segment)
            return false;
        if (segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

static const char *format_obstacle(const char *path)
{
    Elf64_Ehdr header;
    const char *obstacle = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return NULL;
    if (read(fd, &header, sizeof header) == sizeof header && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
        if (header.e_ident[EI_CLASS] == ELFCLASS32)
            obstacle = "The program is 32-bit, and lapse records 64-bit programs only.";
        else if (!has_loader(fd, &header))
            obstacle = "The program is statically linked, so no adapter can be loaded into it. Link it dynamically, or "
                       "add spans and link liblapse.a.";
    }
    close(fd);
    return obstacle;
}

const char *program_obstacle(const char *name)
{
    char path[PATH_MAX];
    struct stat status;

    if (!find_program(name, path, &status))
        return NULL;

    bool changes_user = status.st_mode & S_ISUID && status.st_uid != getuid();
    bool changes_group = status.st_mode & S_ISGID && status.st_gid != getgid();

    if (changes_user || changes_group || (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0))
        return "The program is setuid, setgid or has file capabilities, so it ignores preloads and the LAPSE_* "
               "variables. Run it as its owner, or have it call lapse_start.";
    return format_obstacle(path);
}

const char *program_remark(const char *name)
{
    struct buffer text = {0};

    section_append(&text, name, ".rodata");

    bool has_llama = section_has(&text, LLAMA_MARK);

    if (has_llama)
        section_append(&text, name, ".dynstr");

    bool unseen = has_llama && !section_has(&text, "lapse_llm_begin") && !section_has(&text, LLM_MODEL_CATEGORY);

    buffer_free(&text);
    return unseen ? "llama.cpp is linked statically into this program, so its tokens cannot be seen. Build it with "
                    "-DBUILD_SHARED_LIBS=ON, or add the few lines in lapse's docs/llama.md."
                  : NULL;
}

pid_t program_start(char *const *arguments, const struct signals *signals)
{
    int failure[2], error = 0;

    /* A pipe, because emulators and sanitizers make a plain fork of a vfork. */
    if (pipe2(failure, O_CLOEXEC) != 0)
        return -errno;

    /* Not posix_spawn, which can neither leave SIGCHLD ignored nor run a script that lacks its #! line. */
    pid_t pid = vfork();

    if (pid == 0) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Vfork): system calls that change only the child */
        signals_restore(signals);
        execvp(arguments[0], arguments);
        file_write(failure[1], &(int){errno}, sizeof(int));
        _exit(EXIT_FAILURE);
    }
    error = pid < 0 ? errno : 0;
    close(failure[1]);
    if (pid > 0 && read(failure[0], &error, sizeof error) > 0)
        waitpid(pid, NULL, 0);
    close(failure[0]);
    return error ? -error : pid;
}

int program_mirror_ending(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);

    sigset_t fatal;

    prctl(PR_SET_DUMPABLE, 0); /* a core of ours would replace the program's */
    signal(WTERMSIG(wait_status), SIG_DFL);
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(wait_status));
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}
