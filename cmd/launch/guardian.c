#include "launch/guardian.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "launch/orphans.h"

/* A program that outlives this saves its own profile. */
#define DYING_WAIT_STEP_NS (10 * NS_PER_MS)
#define DYING_WAIT_STEPS 300

#define INHERITED_FDS 1024

/* mpirun waits for stderr to close, and so for us. It must not wait on anything else. */
static void keep_only_stderr(void)
{
    for (int fd = 0; fd < INHERITED_FDS; fd++)
        if (fd != STDERR_FILENO)
            close(fd);
}

static void outlive(pid_t launcher)
{
    sigset_t death;

    sigemptyset(&death);
    sigaddset(&death, SIGHUP);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    while (getppid() == launcher)
        sigwaitinfo(&death, NULL);
}

static void save_run(const char *root, uint64_t run_id)
{
    struct orphans orphans = {.only_run = run_id};
    struct orphan_place place;

    memcpy(orphans.root, root, strlen(root) + 1);
    for (int step = 0; orphans_find(&orphans, 0) == 0 && orphans.live > 0 && step < DYING_WAIT_STEPS; step++)
        nanosleep(&(struct timespec){.tv_nsec = DYING_WAIT_STEP_NS}, NULL);
    if (orphans_count(&orphans) == 0 || orphan_save(&orphans, orphan_at(&orphans, 0), "", &place) != 0)
        return;
    if (place.should_advise)
        cli_say(PARTS_ADVICE, place.path, place.path);
    else if (place.completes_job)
        cli_say("the job was killed; its profile is saved, see: lapse report %s", cli_shell_word(place.path));
}

pid_t guardian_start(const char *root, uint64_t run_id)
{
    pid_t launcher = getpid(), guardian = fork();

    if (guardian != 0)
        return guardian;
    setsid();
    keep_only_stderr();
    signal(SIGPIPE, SIG_IGN);
    outlive(launcher);
    save_run(root, run_id);
    _exit(0);
}

void guardian_dismiss(pid_t guardian)
{
    if (guardian > 0) {
        kill(guardian, SIGKILL);
        waitpid(guardian, NULL, 0);
    }
}
