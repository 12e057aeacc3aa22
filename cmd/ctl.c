#include <string.h>
#include <time.h>

#include "cli.h"
#include "format/output.h"
#include "live/recorders.h"
#include "text/words.h"

/* Longer than a thread goes between two looks at the control, so that every span that ends after us obeys. */
#define SETTLE_NS (15 * NS_PER_MS)

static const char help[] = "Usage: lapse ctl [PID] ACTION\n\n"
                           "Steers a running program without stopping it. PID stands for that process and all\n"
                           "under it, and may be left out while only one program is recording.\n\n"
                           "  pause, resume      spans that begin in between are not recorded\n"
                           "  reset              forget the figures so far\n"
                           "  snapshot [FILE]    save the figures so far\n"
                           "  off NAME...        stop recording these sites; * and ? are wildcards\n"
                           "  on NAME...         record them again\n\n"
                           "  -o, --output FILE  another way to name a snapshot's file\n\n"
                           "Examples:\n"
                           "  lapse run --paused -- ./server &\n"
                           "  lapse ctl $! resume\n"
                           "  lapse ctl $! off 'fft*'\n"
                           "  lapse ctl $! snapshot before.lapse\n";

enum action {
    PAUSE,
    RESUME,
    RESET,
    SNAPSHOT,
    OFF,
    ON
};

static const char *const actions[] = {"pause", "resume", "reset", "snapshot", "off", "on", NULL};

static int take_snapshot(const struct recorders *recorders, const char *given)
{
    const struct segment_identity *first = &recorder_at(recorders, 0)->identity;
    char name[PATH_MAX], moment[32] = "";
    struct buffer image = {0};
    struct tm calendar;

    if (gmtime_r(&(time_t){time(NULL)}, &calendar))
        strftime(moment, sizeof moment, "%Y%m%d-%H%M%S", &calendar);
    snprintf(name, sizeof name, "%s-%u-%s.lapse", first->program, first->pid, moment);

    const char *path = given ? given : name;
    int error = recorders_seal(recorders, &image);

    error = error ? error : output_save(&(struct output){.path = path, .policy = OUTPUT_REPLACE}, &image);
    buffer_free(&image);
    if (error)
        cli_say("cannot write '%s': %s", path, strerror(-error));
    else
        cli_print("%s", path);
    return error ? STATUS_FAILED : 0;
}

static bool switch_sites(struct control *control, char *const *patterns, bool on)
{
    for (; *patterns; patterns++) {
        int error = control_switch(control, *patterns, on);

        if (error == -ENOSPC)
            cli_say("a program takes %d distinct names; use one again, or *", RULE_SLOTS);
        else if (error)
            cli_say("a name must have from 1 to %d bytes; shorten it with *", RULE_BYTES - 1);
        if (error)
            return false;
    }
    return true;
}

static bool steer(const struct recorder *recorder, enum action action, char *const *patterns)
{
    struct control *control = segment_file_control(recorder->file.fd);
    bool done = true;

    if (!control) {
        cli_say("cannot reach process %u: %s", recorder->identity.pid, strerror(errno));
        return false;
    }
    if (action == RESET)
        control_reset(control);
    else if (action == PAUSE || action == RESUME)
        control_pause(control, action == PAUSE);
    else
        done = switch_sites(control, patterns, action == ON);
    segment_file_control_close(control);
    return done;
}

static void warn_of_strangers(const struct recorders *recorders, char *const *patterns)
{
    struct profile profile = {0};

    for (int error = recorders_load(recorders, &profile); !error && *patterns; patterns++)
        if (!cli_names_a_site(&profile, (struct list_entry){*patterns, strlen(*patterns), 0}))
            cli_say("no site so far is called '%s'; it will hold for any that comes", *patterns);
    profile_free(&profile);
}

static int act(const struct recorders *recorders, enum action action, char *const *rest, const char *output)
{
    bool done = true;

    if (action == SNAPSHOT)
        return take_snapshot(recorders, output ? output : rest[0]);
    for (size_t index = 0; index < recorders_count(recorders) && done; index++)
        done = steer(recorder_at(recorders, index), action, rest);
    if (done && rest[0])
        warn_of_strangers(recorders, rest);
    nanosleep(&(struct timespec){.tv_nsec = SETTLE_NS}, NULL);
    return done ? 0 : STATUS_FAILED;
}

static int ctl(char **arguments)
{
    const char *output = NULL;
    const struct cli_option known[] = {{"output", 'o', .value = &output}, {0}};
    struct recorders recorders = {0};
    uint32_t pid = 0;

    cli_parse(&ctl_command, arguments, known, false);
    if (arguments[0] && arguments[0][0] >= '0' && arguments[0][0] <= '9')
        pid = cli_positive(&ctl_command, "the process id", *arguments++);

    int action = arguments[0] ? word_index(arguments[0], actions) : -1;

    if (action < 0)
        cli_misuse(&ctl_command, "the action is '%s', but must be pause, resume, reset, snapshot, off or on",
                   arguments[0] ? arguments[0] : "");

    char **rest = arguments + 1;

    if (action >= OFF && !rest[0])
        cli_misuse(&ctl_command, "%s needs the name of a site", actions[action]);
    if (action == SNAPSHOT ? rest[0] && (output || rest[1]) : output || (action < OFF && rest[0]))
        cli_misuse(&ctl_command, "too many arguments for %s; the process id comes before it", actions[action]);

    int status =
        recorders_require(&recorders, pid) ? act(&recorders, (enum action)action, rest, output) : STATUS_FAILED;

    recorders_close(&recorders);
    return cli_finish(status);
}

const struct command ctl_command = {
    .name = "ctl", .summary = "pause, resume, reset or snapshot a running program", .help = help, .run = ctl};
