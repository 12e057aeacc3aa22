#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "launch/launch.h"
#include "launch/repeat.h"
#include "runtime/variables.h"

static const char help[] = "Usage: lapse run [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
                           "Runs PROGRAM, records it and its children, prints a report on stderr, and exits as\n"
                           "PROGRAM did. It sees Kokkos programs as they are, and spans made with liblapse.\n\n"
                           "  -o, --output FILE     the profile; %p is a process id (default: PROGRAM.lapse)\n"
                           "  -q, --quiet           print no report\n"
                           "  --repeat N            make N runs in one file, for `lapse diff`; it has no variable\n"
                           "  --clock MODE          auto, ordered, fast or system\n"
                           "  --budget PERCENT      time only a sample of tiny spans, to cost no more than this\n"
                           "  --paused              record nothing until `lapse ctl resume`\n"
                           "  --checkpoint TIME     also save the figures this often while it runs\n\n"
                           "  --deadline NAME=TIME  count longer spans as missed; * and ? are wildcards\n"
                           "  --misses N            keep the N worst misses (default: 8)\n"
                           "  --realtime            touch all memory first, so that no span takes a page fault\n"
                           "  --realtime-memory SIZE  the same, with this much rather than 32M\n\n"
                           "  --trace               keep every span, for `lapse export`\n"
                           "  --keep NAMES          keep every span of these sites\n"
                           "  --trace-buffer SIZE   memory for kept spans that await the disk (default: 32M)\n\n"
                           "  --energy              measure joules and watts, by RAPL and NVML\n"
                           "  --energy-period TIME  the same, reading this often rather than every 50ms\n\n"
                           "  --ranks MODE          of an MPI job: auto, whole (with their threads) or summed\n"
                           "  --all-ranks           promise that every rank runs under lapse: no roll call\n\n"
                           "  --include-functions NAMES  of code built with -finstrument-functions: record only\n"
                           "  --exclude-functions NAMES  these, or leave these out; file:NAME is all in a file\n\n"
                           "  --llm-ops             time each operator of llama.cpp, as well as each token\n"
                           "  --kokkos-fence        wait for each GPU kernel, to time it\n"
                           "  --no-cupti            record no GPU work, and leave CUPTI to PROGRAM\n"
                           "  --no-adapters         load nothing into PROGRAM\n\n"
                           "Each option has a variable, which it overrides: LAPSE_TRACE=1, LAPSE_DEADLINE=...,\n"
                           "LAPSE_OUT for -o. LAPSE_SHM_DIR names a tmpfs to use instead of /dev/shm.\n\n"
                           "Examples:\n"
                           "  lapse run -- ./solver input.txt\n"
                           "  lapse run --deadline slot=500us --realtime -- ./radio\n"
                           "  mpirun -n 64 lapse run -- ./solver\n"
                           "  lapse run -q -o nightly.lapse -- sh ./pipeline.sh\n";

/* The options that only set a variable, which the program reads and variables_check() checks. */
static struct setting {
    const char *option, *variable;
    enum {
        SWITCH,
        VALUE,
        LIST
    } takes;
    bool given;
    const char *value;
} settings[] = {
    {.option = "clock", VARIABLE_CLOCK, VALUE},
    {.option = "budget", VARIABLE_BUDGET, VALUE},
    {.option = "paused", VARIABLE_PAUSED, SWITCH},
    {.option = "checkpoint", VARIABLE_CHECKPOINT, VALUE},
    {.option = "deadline", VARIABLE_DEADLINE, LIST},
    {.option = "misses", VARIABLE_MISSES, VALUE},
    {.option = "realtime", VARIABLE_REALTIME, SWITCH},
    {.option = "realtime-memory", VARIABLE_REALTIME, VALUE},
    {.option = "trace", VARIABLE_TRACE, SWITCH},
    {.option = "keep", VARIABLE_KEEP, LIST},
    {.option = "trace-buffer", VARIABLE_TRACE_BUFFER, VALUE},
    {.option = "energy", VARIABLE_ENERGY, SWITCH},
    {.option = "energy-period", VARIABLE_ENERGY_PERIOD, VALUE},
    {.option = "ranks", VARIABLE_RANKS, VALUE},
    {.option = "all-ranks", VARIABLE_ALL_RANKS, SWITCH},
    {.option = "include-functions", VARIABLE_INCLUDE_FUNCTIONS, LIST},
    {.option = "exclude-functions", VARIABLE_EXCLUDE_FUNCTIONS, LIST},
    {.option = "llm-ops", VARIABLE_LLM_OPS, SWITCH},
    {.option = "kokkos-fence", VARIABLE_KOKKOS_FENCE, SWITCH},
    {.option = "no-cupti", VARIABLE_NO_CUPTI, SWITCH},
    {.option = "no-adapters", VARIABLE_NO_ADAPTERS, SWITCH},
};

/* Names the option rather than its variable, if that is what the user typed. */
static void complain(const char *sentence)
{
    for (size_t index = COUNT_OF(settings); index-- > 0;) {
        size_t length = strlen(settings[index].variable);

        if (settings[index].value && strncmp(sentence, settings[index].variable, length) == 0 &&
            sentence[length] == ' ') {
            cli_say("--%s%s", settings[index].option, sentence + length);
            return;
        }
    }
    cli_complain(sentence);
}

static void read_options(char **arguments, const char **output, bool *quiet, const char **repeat)
{
    struct cli_option known[COUNT_OF(settings) + 4] = {
        {"output", 'o', .value = output}, {"quiet", 'q', .flag = quiet}, {"repeat", .value = repeat}};

    for (size_t index = 0; index < COUNT_OF(settings); index++) {
        struct setting *setting = &settings[index];

        known[3 + index] = (struct cli_option){.name = setting->option,
                                               .flag = setting->takes == SWITCH ? &setting->given : NULL,
                                               .value = setting->takes == SWITCH ? NULL : &setting->value,
                                               .repeats = setting->takes == LIST};
    }
    cli_parse(&run_command, arguments, known, true);
    for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings); setting++)
        if (setting->given || setting->value)
            setenv(setting->variable, setting->value ? setting->value : "1", true);
}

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
    const char *output = NULL, *repeat = NULL;

    read_options(arguments, &output, &launch.quiet, &repeat);
    if (!arguments[0])
        cli_misuse(&run_command, "run needs a program: lapse run -- PROGRAM [ARGUMENTS]");
    if (variables_check(complain) > 0)
        return STATUS_USAGE;
    launch.no_adapters = variable_is_on(VARIABLE_NO_ADAPTERS);
    launch.quiet |= variable_is_on(VARIABLE_QUIET);
    if (variable_text(VARIABLE_ENERGY) ? variable_is_on(VARIABLE_ENERGY)
                                       : variable_text(VARIABLE_ENERGY_PERIOD) != NULL)
        variable_energy_period_ns(&launch.energy_period_ns);

    int error = choose_output(output, arguments[0], launch.output);

    if (error) {
        cli_say("cannot name the output file: %s; give a full path with -o", strerror(-error));
        return STATUS_LAUNCH_FAILED;
    }
    return repeat ? repeat_run(&launch, cli_positive(&run_command, "--repeat", repeat)) : launch_run(&launch);
}

const struct command run_command = {
    .name = "run", .summary = "profile a program and print where its time went", .help = help, .run = run};
