#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <lapse/lapse.h>

#include "cli.h"
#include "text/words.h"

static const struct command *const commands[] = {&run_command,     &report_command, &top_command,  &ctl_command,
                                                 &serve_command,   &export_command, &diff_command, &merge_command,
                                                 &recover_command, &doctor_command};

static void print_help(FILE *stream)
{
    fputs("lapse shows where the time goes in parallel, real-time and inference programs.\n\n"
          "Usage: lapse COMMAND [OPTIONS]\n\n",
          stream);
    for (size_t index = 0; index < COUNT_OF(commands); index++)
        fprintf(stream, "  %-9s%s\n", commands[index]->name, commands[index]->summary);
    fputs("\nExamples:\n"
          "  lapse run -- ./solver input.txt    profile it, print a report and write solver.lapse\n"
          "  lapse report --flat solver.lapse   every site by its own time\n"
          "  lapse diff old.lapse new.lapse     what got slower or faster\n"
          "  lapse report --help                the options of one command\n"
          "  lapse --version\n",
          stream);
}

/* A file that we open must not become our stdout or stderr. The program still finds these closed. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static const struct command *find_command(const char *typed)
{
    const char *names[COUNT_OF(commands) + 1] = {0};

    for (size_t index = 0; index < COUNT_OF(commands); index++)
        names[index] = commands[index]->name;

    int index = word_index(typed, names);
    const char *nearest = word_nearest(typed, strlen(typed), names);

    if (index >= 0)
        return commands[index];
    if (typed[0] == '-')
        cli_misuse(NULL, "unknown option '%s'; options come after the command", typed);
    if (nearest && !strchr(typed, '/'))
        cli_misuse(NULL, "unknown command '%s'; did you mean '%s'?", typed, nearest);
    cli_misuse(NULL, "unknown command '%s'; to profile a program, type: lapse run -- %s", typed, cli_shell_word(typed));
}

int main(int argc, char **argv)
{
    static const char *const help_words[] = {"--help", "-h", "help", NULL};
    static const char *const version_words[] = {"--version", "-V", "version", NULL};

    fill_closed_streams();
    if (argc < 2) {
        print_help(stderr);
        return STATUS_USAGE;
    }
    if (word_index(argv[1], version_words) >= 0) {
        puts("lapse " LAPSE_VERSION);
    } else if (word_index(argv[1], help_words) < 0) {
        return find_command(argv[1])->run(argv + 2);
    } else if (argc > 2) {
        return find_command(argv[2])->run((char *[]){argv[2], "--help", NULL} + 1);
    } else {
        print_help(stdout);
    }
    return cli_finish(0);
}
