#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli.h"
#include "launch/orphans.h"
#include "os/clock.h"
#include "runtime/variables.h"

/* A program that was killed a moment ago takes a little while to die. */
#define DYING_WAIT_STEP_NS (20 * NS_PER_MS)
#define DYING_WAIT_STEPS 10

static const char help[] = "Usage: lapse recover [-o FILE] [--list] [PID]\n\n"
                           "Saves the profiles that killed or crashed programs left in shared memory, and\n"
                           "frees that memory. Each goes to the file that its program was to write. Programs\n"
                           "that still run are left alone. With PID, only the run of that process is saved.\n\n"
                           "  -o, --output FILE  save to FILE instead\n"
                           "  --list             show what there is, and change nothing\n\n"
                           "Examples:\n"
                           "  LAPSE_OUT=radio.lapse ./radio &\n"
                           "  kill -9 $!\n"
                           "  lapse recover\n"
                           "  lapse report radio.lapse\n";

static int find_settled(struct orphans *orphans, uint32_t pid)
{
    int error = orphans_find(orphans, pid);

    for (int step = 0; step < DYING_WAIT_STEPS && !error && orphans->live > 0; step++) {
        nanosleep(&(struct timespec){.tv_nsec = DYING_WAIT_STEP_NS}, NULL);
        error = orphans_find(orphans, pid);
    }
    return error;
}

static int save_all_to(const struct orphans *orphans, const char *path)
{
    int error = orphans_save_together(orphans, path);

    if (error) {
        cli_say("cannot write '%s': %s", path, strerror(-error));
        cli_say("the profile is still in shared memory; save it elsewhere with: lapse recover -o FILE");
        return STATUS_FAILED;
    }
    for (size_t index = 0; index < orphans_count(orphans); index++)
        cli_print("recovered %s (%u) to %s", orphan_at(orphans, index)->program, orphan_at(orphans, index)->pid,
                  cli_shell_word(path));
    return 0;
}

static int save_each(const struct orphans *orphans)
{
    struct orphan_place place = {0};
    int status = 0;

    for (size_t index = 0; index < orphans_count(orphans); index++) {
        const struct orphan *orphan = orphan_at(orphans, index);
        int error = orphan_save(orphans, orphan, "", &place);
        const char *path = place.path;

        if (error) {
            cli_say("cannot write '%s': %s", path, strerror(-error));
            cli_say("the profile is still in shared memory; save it elsewhere with: lapse recover -o FILE %u",
                    orphan->pid);
            status = STATUS_FAILED;
        } else {
            cli_print("recovered %s (%u) to %s", orphan->program, orphan->pid, cli_shell_word(path));
        }
    }
    if (place.is_part && status == 0)
        cli_print("once every host has recovered its ranks, type: lapse merge %s", cli_shell_word(place.path));
    return status;
}

static int act_on(const struct orphans *orphans, const char *output, bool list)
{
    if (orphans_count(orphans) == 0) {
        cli_print("nothing to recover in %s%s", orphans->root,
                  orphans->live ? "; what is there belongs to running programs" : "");
        return 0;
    }
    if (!list)
        return output ? save_all_to(orphans, output) : save_each(orphans);
    for (size_t index = 0; index < orphans_count(orphans); index++) {
        const struct orphan *orphan = orphan_at(orphans, index);

        cli_print("%s (%u) for %s", orphan->program, orphan->pid,
                  orphan->output[0] ? cli_shell_word(orphan->output) : "no file");
    }
    return 0;
}

static int recover(char **arguments)
{
    const char *output = NULL;
    bool list = false;
    const struct cli_option known[] = {{"output", 'o', .value = &output}, {"list", .flag = &list}, {0}};
    struct orphans orphans = {0};

    cli_parse(&recover_command, arguments, known, false);
    if (arguments[0] && arguments[1])
        cli_misuse(&recover_command, "recover takes one process id at most");

    uint32_t pid = arguments[0] ? cli_positive(&recover_command, "the process id", arguments[0]) : 0;

    variables_check(cli_complain);
    variable_shared_root(orphans.root);

    int error = find_settled(&orphans, pid), status = STATUS_FAILED;

    if (error)
        cli_say("cannot read lapse's folder in '%s': %s", orphans.root, strerror(-error));
    else if (pid && orphans_count(&orphans) == 0)
        cli_say("process %u %s; `lapse recover --list` shows what there is", pid,
                orphans.live ? "is still running" : "left nothing to recover");
    else
        status = act_on(&orphans, output, list);
    if (orphans.foreign > 0)
        cli_say("another version of lapse left %zu more; only that version can recover them", orphans.foreign);
    buffer_free(&orphans.runs);
    return cli_finish(status);
}

const struct command recover_command = {
    .name = "recover", .summary = "save what killed programs left in shared memory", .help = help, .run = recover};
