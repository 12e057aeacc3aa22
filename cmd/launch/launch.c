#include "launch/launch.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "energy/recording.h"
#include "launch/adapters.h"
#include "launch/collector.h"
#include "launch/guardian.h"
#include "launch/orphans.h"
#include "launch/program.h"
#include "os/background.h"
#include "report/report.h"
#include "runtime/variables.h"
#include "text/escape.h"

#define REPORT_ROWS 25

struct run {
    const struct launch *launch;
    char root[PATH_MAX];
    struct collector collector;
    struct signals signals;
    const char *obstacle;
    struct buffer notes, image;
    struct segment_ending ending;
    int wait_status;
    pid_t guardian;
    struct job_saving saving;
    bool has_snapshots;
};

static void sweep_orphans(const struct run *run)
{
    struct orphans orphans = {0};

    memcpy(orphans.root, run->root, sizeof orphans.root);
    orphans_find(&orphans, 0);
    for (size_t index = 0; index < orphans_count(&orphans); index++) {
        const struct orphan *orphan = orphan_at(&orphans, index);
        struct orphan_place place;
        const char *path = place.path;

        if (orphan_save(&orphans, orphan, run->launch->output, &place) == 0)
            cli_say("recovered an earlier run of %s to %s", orphan->program, cli_shell_word(path));
        else
            cli_say("an earlier run of %s cannot be saved to '%s'; type: lapse recover -o FILE %u", orphan->program,
                    path, orphan->pid);
    }
    buffer_free(&orphans.runs);
}

/* Returns false without memory. */
static bool set_environment(struct run *run)
{
    const struct launch *launch = run->launch;
    char ids[40];

    snprintf(ids, sizeof ids, "%016" PRIx64 ":%016" PRIx64, run->collector.output.run_id, run->collector.secret);
    if (setenv(VARIABLE_RUN, ids, true) != 0 || setenv(VARIABLE_OUT, launch->output, true) != 0 ||
        (variable_text(VARIABLE_SHM_DIR) && setenv(VARIABLE_SHM_DIR, run->root, true) != 0))
        return false;
    run->obstacle = program_obstacle(launch->arguments[0]);
    return launch->no_adapters || adapters_arrange(launch->arguments, !run->obstacle, &run->notes);
}

/* Only now, so that the program inherits none of it. */
static void harden_self(void)
{
    struct rlimit files;

    background_step_aside();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max; /* we hold one for each process */
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void wait_for(struct run *run, pid_t program)
{
    struct pollfd watched[] = {{.fd = run->signals.fd, .events = POLLIN},
                               {.fd = run->collector.listener, .events = POLLIN}};
    struct rusage usage = {0};

    while (wait4(program, &run->wait_status, WNOHANG, &usage) == 0) {
        poll(watched, COUNT_OF(watched), collector_attend(&run->collector));
        signals_forward(&run->signals, program);
    }
    bool exited = WIFEXITED(run->wait_status);

    run->ending = (struct segment_ending){
        .how = exited ? ENDING_EXIT : ENDING_SIGNAL,
        .status = (uint32_t)(exited ? WEXITSTATUS(run->wait_status) : WTERMSIG(run->wait_status)),
        .end_ns = clock_now_ns(),
        .usage = usage_from(&usage),
    };
    collector_stop_meter(&run->collector);
}

/* Whether mpirun started this launcher as one of several, rather than the other way round. */
static bool serves_one_rank(const struct run *run)
{
    return run->collector.has_rank && !run->collector.has_other_rank && variable_rank() != UINT32_MAX;
}

static void seal_run(struct run *run)
{
    struct buffer command = {0}, snapshots = {0};
    char host[HOST_NAME_MAX + 1] = "";
    uint64_t run_id = run->collector.output.run_id;

    collector_seal(&run->collector, &run->ending, &snapshots, &run->notes);
    if (run->collector.sealed_count == 0 && run->obstacle)
        buffer_append(&run->notes, run->obstacle, strlen(run->obstacle) + 1);
    if (run->collector.sealed_count == 0 && run->launch->no_adapters)
        buffer_printf(&run->notes, "Adapters were turned off, so only the program's own spans can be recorded.%c", 0);
    for (char **argument = run->launch->arguments; *argument; argument++) {
        escape_for_shell(&command, *argument);
        buffer_add(&command, argument[1] ? " " : "");
    }
    gethostname(host, sizeof host - 1);

    struct life life = {
        .start_unix_ns = run->collector.start_unix_ns,
        .wall_ns = run->ending.end_ns - run->collector.start_ns,
        .ending = run->ending.how,
        .status = run->ending.status,
        .cpu_ns = run->ending.usage.cpu_ns,
        .peak_bytes = run->ending.usage.peak_bytes,
        .pid = run->collector.main_pid,
        .host = host,
        .command = buffer_text(&command),
    };

    image_begin(&run->image, run_id);
    if (!serves_one_rank(run)) /* a job is one run, however many launchers it has */
        image_add_run(&run->image, run_id, &life, &run->notes);
    buffer_append(&run->image, snapshots.bytes, snapshots.length);
    run->image.failed |= snapshots.failed;
    run->has_snapshots = snapshots.length > 0;
    meter_write(run->collector.meter, &run->image, serves_one_rank(run));
    image_end(&run->image);
    buffer_free(&command);
    buffer_free(&snapshots);
}

/* A mistyped name would otherwise just do nothing. */
static void warn_of_strangers(const struct profile *profile)
{
    const char *deadlines = variable_text(VARIABLE_DEADLINE), *kept = variable_text(VARIABLE_KEEP);
    struct list_entry entry;

    while (deadlines && list_next_deadline(&deadlines, &entry))
        if (!cli_names_a_site(profile, entry))
            cli_say("no span was called '%.*s', so its deadline did nothing", (int)entry.length, entry.name);
    while (kept && list_next_names(&kept, &entry))
        if (!cli_names_a_site(profile, entry))
            cli_say("no span was called '%.*s', so none was kept", (int)entry.length, entry.name);
}

/* From the file where it can be read back, since processes may have saved to it on their own. */
static void print_report(struct run *run, bool saved)
{
    struct profile profile = {0};
    struct report_options options = {.selection.limit = REPORT_ROWS};
    struct stat status;
    const char *output = run->launch->output;
    bool in_file = saved && stat(output, &status) == 0 && S_ISREG(status.st_mode);
    int error = in_file ? profile_add_file(&profile, output) : -ENOENT;

    if (error && !error_is_shortage(error))
        profile_add_image(&profile, &run->image, output);
    report_suit(&options, stderr);
    error = error_is_shortage(error) ? error : profile_load(&profile);
    if (!error) {
        if (!run->launch->quiet) {
            fputc('\n', stderr);
            error = report_write(stderr, &profile, &options);
        }
        warn_of_strangers(&profile);
    }
    if (error && saved)
        cli_say("cannot print the report: %s", strerror(-error));
    profile_free(&profile);
}

/* The path as short as it can be typed here. */
static const char *from_here(const char *path)
{
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;

    return length > 0 && strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

static int save(struct run *run)
{
    struct job_saving *saving = &run->saving;

    *saving = (struct job_saving){.output = run->collector.output,
                                  .keep_whole = variable_ranks_mode() == RANKS_WHOLE,
                                  .completed = run->collector.completed_job};
    if (serves_one_rank(run) && (run->has_snapshots || run->image.failed))
        return job_save(saving, &run->image);
    if (serves_one_rank(run)) { /* its rank is in the job's sum already */
        if (run->collector.meter)
            recording_add_to_job(&saving->output, &run->image);
        return 0;
    }

    int error = output_save(&saving->output, &run->image);

    if (!error && run->collector.has_rank)
        job_tidy(saving->output.path, saving->keep_whole);
    return error;
}

static void tell_results(struct run *run, bool saved)
{
    if (saved && !run->launch->quiet && run->collector.meter && serves_one_rank(run))
        recording_await_job(run->launch->output);
    if (!run->launch->quiet || variable_text(VARIABLE_DEADLINE) || variable_text(VARIABLE_KEEP))
        print_report(run, saved);
    for (size_t at = 0; (run->launch->quiet || serves_one_rank(run)) && at < run->notes.length;
         at += strlen(run->notes.bytes + at) + 1)
        cli_say("%s", run->notes.bytes + at);
}

static void conclude(struct run *run)
{
    const char *output = from_here(run->launch->output);
    char rescued[PATH_MAX];

    seal_run(run);

    int error = save(run);
    bool speaks = !serves_one_rank(run) || run->saving.completed;
    bool recoverable = error && collector_is_recoverable(&run->collector);
    bool is_rescued = error && !recoverable && output_rescue(&run->image, rescued) == 0;

    collector_close(&run->collector, !error || is_rescued);
    guardian_dismiss(run->guardian);
    signals_release(&run->signals);
    if (speaks)
        tell_results(run, !error);
    if (run->saving.should_advise)
        cli_say(PARTS_ADVICE, from_here(run->saving.parts), from_here(run->saving.parts));
    if (error)
        cli_say("cannot write '%s': %s", output, strerror(-error));
    if (!recoverable && run->collector.shortage)
        cli_say("cannot read all that the run left in shared memory: %s; add the rest with: lapse recover",
                strerror(-run->collector.shortage));
    if (recoverable)
        cli_say("the profile is still in shared memory; save it elsewhere with: lapse recover -o FILE");
    else if (is_rescued)
        cli_say("the profile is in %s instead", cli_shell_word(rescued));
    else if (error)
        cli_say("nor could it go to the temporary folder, so the profile is lost");
    else if (speaks && !run->launch->quiet)
        cli_say("profile saved; for other views, see: lapse report %s", cli_shell_word(output));
}

static int prepare(struct run *run)
{
    const char *output = run->launch->output;
    int error = output_check(output);

    if (error) {
        cli_say("cannot write '%s': %s", from_here(output), strerror(-error));
        cli_say("the program was not started; name another file with -o FILE");
        return error;
    }
    variable_shared_root(run->root);
    sweep_orphans(run);
    run->collector.root = run->root;
    run->collector.output = (struct output){output, random_id(), file_version_at(output), OUTPUT_JOIN_CONCURRENT};
    variable_checkpoint_ns(&run->collector.checkpoints.interval_ns);
    collector_open(&run->collector);
    if (!set_environment(run)) {
        cli_say("cannot set the program's variables: %s; it was not started", strerror(ENOMEM));
        return -ENOMEM;
    }
    error = signals_take(&run->signals);
    if (error)
        cli_say("cannot watch for signals: %s", strerror(-error));
    return error;
}

int launch_run(const struct launch *launch)
{
    struct run run = {.launch = launch};
    const char *name = launch->arguments[0];

    if (prepare(&run) != 0)
        return STATUS_LAUNCH_FAILED;
    /* Before the program, or an early signal to the group would reach it twice. */
    signals_start_witness(&run.signals, launch->arguments, run.collector.listener);
    /* After the signals are blocked, which any thread of NVML's must inherit. One rank speaks for a job. */
    if (launch->energy_period_ns > 0)
        run.collector.meter = meter_open(run.collector.output.run_id, launch->energy_period_ns,
                                         variable_rank() == 0 || variable_rank() == UINT32_MAX);
    meter_start(run.collector.meter);
    run.collector.start_ns = clock_now_ns();
    run.collector.start_unix_ns = clock_unix_ns();

    pid_t program = program_start(launch->arguments, &run.signals);

    if (program < 0) {
        cli_say("cannot run '%s': %s", name, strerror(-program));
        if (program == -ENOENT && !strchr(name, '/') && access(name, X_OK) == 0)
            cli_say("it is in this folder, which is not in PATH; type: lapse run -- ./%s", cli_shell_word(name));
        meter_close(run.collector.meter);
        return program == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    }
    run.collector.main_pid = (uint32_t)program;
    if (variable_rank() != UINT32_MAX)
        run.guardian = guardian_start(run.root, run.collector.output.run_id);
    harden_self();

    /* Only now, so that the program's start does not wait for its file to be read. */
    const char *remark = program_remark(name);

    if (remark)
        buffer_append(&run.notes, remark, strlen(remark) + 1);
    wait_for(&run, program);
    conclude(&run);
    meter_close(run.collector.meter);
    buffer_free(&run.notes);
    buffer_free(&run.image);
    return program_mirror_ending(run.wait_status);
}
