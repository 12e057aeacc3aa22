/* Each run has a launcher of its own in a child, since launching changes the environment, limits and priority. It
 * saves beside the output, and its file is then added to that. */
#include "launch/repeat.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "format/output.h"
#include "launch/program.h"
#include "launch/repeat_input.h"
#include "os/clock.h"
#include "report/units.h"
#include "runtime/variables.h"

#define COPY_STEP_BYTES ((size_t)1 << 20)

struct series {
    const char *output;
    struct launch one; /* with the file of the present run */
    struct signals signals;
    struct sigaction pipe_action_before;
    struct replay replay;
    uint32_t saved;
    int wait_status, stop_signal;
};

/* A batch script has SLURM_PROCID too, and may well repeat an srun. */
static bool is_a_rank(void)
{
    const char *tasks = variable_text("SLURM_STEP_NUM_TASKS");

    return variable_text("OMPI_COMM_WORLD_RANK") || variable_text("PMIX_RANK") || variable_text("PMI_RANK") ||
           (tasks && strtoul(tasks, NULL, 10) > 1);
}

static bool check_output(struct series *series)
{
    struct stat status;
    int error = output_check(series->output);

    if (!error && stat(series->output, &status) == 0 && !S_ISREG(status.st_mode)) {
        cli_say("--repeat adds to its output after each run, so '%s' must be a regular file", series->output);
        return false;
    }
    if (!error && snprintf(series->one.output, PATH_MAX, "%s.run-%d", series->output, (int)getpid()) >= PATH_MAX)
        error = -ENAMETOOLONG;
    if (error)
        cli_say("cannot write '%s': %s; name another file with -o FILE", series->output, strerror(-error));
    return !error;
}

/* The program may catch such a signal and exit with 0, and the user still wants no further run. */
static void take_signals(struct series *series, pid_t launcher)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action;
    sigset_t pending;

    sigpending(&pending);
    for (size_t index = 0; index < COUNT_OF(stopping); index++)
        if (sigismember(&pending, stopping[index]) && sigaction(stopping[index], NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN)
            series->stop_signal = stopping[index];
    if (launcher > 0)
        signals_forward(&series->signals, launcher);
}

static _Noreturn void become_launcher(struct series *series)
{
    close(series->signals.fd);
    close(series->signals.witness_fd);
    replay_enter(&series->replay);
    sigaction(SIGPIPE, &series->pipe_action_before, NULL);
    signals_restore(&series->signals);
    exit(launch_run(&series->one));
}

static bool run_once(struct series *series)
{
    int error = replay_begin(&series->replay);
    pid_t launcher = error ? 0 : fork();

    if (launcher < 0) {
        cli_say("cannot start run %u: %s", series->saved + 1, strerror(errno));
        return false;
    }
    if (launcher == 0 && !error)
        become_launcher(series);
    replay_hand_over(&series->replay);
    while (launcher > 0 && waitpid(launcher, &series->wait_status, WNOHANG) == 0) {
        struct pollfd watched[] = {{.fd = series->signals.fd, .events = POLLIN}, replay_awaited(&series->replay)};

        poll(watched, COUNT_OF(watched), -1);
        if (watched[0].revents)
            take_signals(series, launcher);
        if (watched[1].revents)
            error = replay_step(&series->replay);
    }
    replay_end(&series->replay);
    if (error) {
        cli_say("cannot give run %u its standard input: %s; take it from a file", series->saved + 1, strerror(-error));
        unlink(series->one.output);
    }
    return !error;
}

static int copy(int from, int to)
{
    struct buffer bytes = {0};
    int error;

    do {
        bytes.length = 0;
        error = file_read(from, &bytes, COPY_STEP_BYTES);
        error = error ? error : file_write(to, bytes.bytes, bytes.length);
    } while (!error && bytes.length > 0);
    buffer_free(&bytes);
    return error;
}

static int replace_with(const char *path, int from)
{
    struct output_stream stream;
    int error = output_stream_open(&stream, path);

    return error ? error : output_stream_close(&stream, copy(from, stream.fd));
}

/* A profile is a log, so the earlier runs stay readable at every moment. */
static int append_to(const char *path, int from)
{
    int to = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

    if (to < 0)
        return -errno;

    off_t length = lseek(to, 0, SEEK_END);
    int error = length < 0 ? -errno : copy(from, to);

    if (error && length >= 0 && ftruncate(to, length) != 0)
        error = -errno;
    return close(to) != 0 && !error ? -errno : error;
}

/* A launcher that leaves no file has said why. */
static bool add_run(struct series *series)
{
    int from = open(series->one.output, O_RDONLY | O_CLOEXEC);

    if (from < 0)
        return false;

    int error = (series->saved == 0 ? replace_with : append_to)(series->output, from);

    close(from);
    if (error) {
        cli_say("cannot write '%s': %s; the last run is in '%s'", series->output, strerror(-error), series->one.output);
        return false;
    }
    unlink(series->one.output);
    series->saved++;
    return true;
}

/* Returns false if lapse itself failed. */
static bool run_all(struct series *series, uint32_t count, bool quiet)
{
    while (series->saved < count && series->wait_status == 0 && !series->stop_signal) {
        uint64_t start_ns = clock_now_ns();

        if (!run_once(series))
            return false;

        uint64_t run_ns = clock_now_ns() - start_ns;

        if (!add_run(series))
            return false;
        if (!quiet)
            cli_say("run %u of %u took %s", series->saved, count, say_duration(run_ns).text);
        take_signals(series, 0);
    }
    return true;
}

static void tell_outcome(const struct series *series, uint32_t count, bool quiet)
{
    bool complete = series->saved == count && series->wait_status == 0;

    if (complete && !quiet)
        cli_say("%u runs saved; to compare them with others: lapse diff BASE %s", count,
                cli_shell_word(series->output));
    else if (!complete && series->saved > 0)
        cli_say("%s: '%s' has %u of %u runs", series->stop_signal ? "interrupted" : "a run failed", series->output,
                series->saved, count);
}

int repeat_run(const struct launch *launch, uint32_t count)
{
    struct series series = {.output = launch->output, .one = *launch};

    if (count > 1 && is_a_rank())
        cli_misuse(&run_command,
                   "--repeat cannot run inside mpirun or srun, since MPI starts only once in a job; type: "
                   "lapse run --repeat N -- mpirun PROGRAM, or loop over mpirun with a new -o FILE");
    if (count == 1)
        return launch_run(launch);
    if (!check_output(&series))
        return STATUS_LAUNCH_FAILED;
    series.one.quiet = true;

    int error = replay_open(&series.replay);

    if (error) {
        cli_say("cannot keep standard input for the later runs: %s; set TMPDIR", strerror(-error));
        return STATUS_LAUNCH_FAILED;
    }
    error = signals_take(&series.signals);
    if (error) {
        cli_say("cannot watch for signals: %s", strerror(-error));
        return STATUS_LAUNCH_FAILED;
    }
    signals_start_witness(&series.signals, launch->arguments, series.replay.spool);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &series.pipe_action_before);

    bool sound = run_all(&series, count, launch->quiet);

    signals_release(&series.signals);
    replay_close(&series.replay);
    tell_outcome(&series, count, launch->quiet);
    if (series.wait_status != 0)
        return program_mirror_ending(series.wait_status);
    if (series.stop_signal)
        return program_mirror_ending(W_EXITCODE(0, series.stop_signal));
    return sound ? 0 : STATUS_LAUNCH_FAILED;
}
