#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "launch/launch.h"
#include "runtime/variables.h"

static const char help[] = "Usage: lapse run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
                           "Runs PROGRAM, records it and its children, prints a report on stderr, and exits as\n"
                           "PROGRAM did. It sees Kokkos programs as they are, and spans made with liblapse.\n\n"
                           "  -o, --output FILE  the profile; %p is a process id         LAPSE_OUT\n"
                           "                     (default: PROGRAM's name with .lapse)\n"
                           "  --clock MODE       auto, ordered, fast or system           LAPSE_CLOCK\n"
                           "  --kokkos-fence     wait for each GPU kernel, to time it    LAPSE_KOKKOS_FENCE=1\n"
                           "  --no-adapters      load nothing into PROGRAM               LAPSE_NO_ADAPTERS=1\n"
                           "  -q, --quiet        print no report                         LAPSE_QUIET=1\n\n"
                           "An option overrides the variable beside it. LAPSE_SHM_DIR names a tmpfs to use\n"
                           "instead of /dev/shm.\n\n"
                           "Examples:\n"
                           "  lapse run -- ./solver input.txt\n"
                           "  lapse run -q -o nightly.lapse -- sh ./pipeline.sh\n"
                           "  lapse run --kokkos-fence -- ./gpu-solver\n";

static int choose_output(const char *given, const char *program, char output[PATH_MAX])
{
    char pattern[PATH_MAX];

    if (given)
        return expand_output(given, output);
    /* Inside another `lapse run`, the variable names that run's file. */
    if (!variable_text(VARIABLE_RUN) && variable_path(VARIABLE_OUT, pattern))
        return expand_output(pattern, output);
    snprintf(pattern, sizeof pattern, "%.200s.lapse", file_base_name(program));
    return file_absolute(pattern, output);
}

static int run(char **arguments)
{
    struct launch launch = {.arguments = arguments};
    const char *output = NULL, *clock = NULL;
    const struct cli_option known[] = {
        {"output", 'o', .value = &output},
        {"clock", .value = &clock},
        {"kokkos-fence", .flag = &launch.kokkos_fence},
        {"no-adapters", .flag = &launch.no_adapters},
        {"quiet", 'q', .flag = &launch.quiet},
        {0},
    };

    cli_parse(&run_command, arguments, known, true);
    if (!arguments[0])
        cli_misuse(&run_command, "run needs a program: lapse run -- PROGRAM [ARGUMENTS]");
    if (clock)
        setenv(VARIABLE_CLOCK, clock_mode_words[cli_choice(&run_command, "clock", clock, clock_mode_words)], true);
    if (variables_check(cli_complain) > 0)
        return STATUS_USAGE;
    launch.kokkos_fence |= variable_is_on(VARIABLE_KOKKOS_FENCE);
    launch.no_adapters |= variable_is_on(VARIABLE_NO_ADAPTERS);
    launch.quiet |= variable_is_on(VARIABLE_QUIET);

    int error = choose_output(output, arguments[0], launch.output);

    if (error) {
        cli_say("cannot name the output file: %s; give a full path with -o", strerror(-error));
        return STATUS_LAUNCH_FAILED;
    }
    return launch_run(&launch);
}

const struct command run_command = {"run", "profile a program and print where its time went", help, run};
