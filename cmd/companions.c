/* Subcommands that are programs of their own, so that no `lapse run` has to load their libraries. */
#include "companions.h"

#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "launch/adapters.h"

bool companion_find(const char *file, const char *package, char path[PATH_MAX])
{
    if (adapter_path(file, path))
        return true;
    cli_say("%s is missing: lapse was built without it. Install %s (Debian's name), and build again", path, package);
    return false;
}

static int run_companion(const char *file, const char *package, char **arguments)
{
    char path[PATH_MAX];

    if (!companion_find(file, package, path))
        return STATUS_FAILED;
    /* The word before the arguments is the subcommand's name. */
    arguments[-1] = path;
    execv(path, arguments - 1);
    cli_say("cannot run '%s': %s", path, strerror(errno));
    return STATUS_FAILED;
}

static int top(char **arguments)
{
    return run_companion(TOP_PROGRAM, TOP_PACKAGE, arguments);
}

static int serve(char **arguments)
{
    return run_companion(SERVE_PROGRAM, SERVE_PACKAGE, arguments);
}

const struct command top_command = {.name = "top", .summary = "watch a running program", .help = NULL, .run = top};
const struct command serve_command = {
    .name = "serve", .summary = "show running programs to a browser and Prometheus", .help = NULL, .run = serve};
