/* What every subcommand shares: reading options, and saying what went wrong. */
#ifndef LAPSE_CMD_CLI_H
#define LAPSE_CMD_CLI_H

#include "profile/profile.h"
#include "text/lists.h"

enum {
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    /* As with env(1), so that these are unlikely to be taken for the program's own. */
    STATUS_LAUNCH_FAILED = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

struct command {
    const char *name, *summary, *help;
    int (*run)(char **arguments);
    void (*print_more_help)(void); /* may be NULL */
};

extern const struct command run_command, report_command, recover_command, doctor_command, top_command, serve_command,
    ctl_command, export_command, merge_command, diff_command;

/* Writes "lapse: " and a line to stderr, with control characters escaped. */
void cli_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* cli_say() for a callback. */
void cli_complain(const char *sentence);

/* Writes a line to stdout, escaped likewise. */
void cli_print(const char *format, ...) PRINTF_LIKE(1, 2);

/* Returns `status`, or a failure if stdout could not be written. */
int cli_finish(int status);

/* `text` as one word of a command to type. It lasts until the next call. */
const char *cli_shell_word(const char *text);

/* Exactly one of `flag` and `value` is set. */
struct cli_option {
    const char *name; /* without its dashes; NULL ends a list */
    char letter;
    bool *flag;
    const char **value;
    bool repeats; /* its values are joined, with semicolons between them */
};

/* Takes the options out of the NULL-ended `arguments`, which keeps the rest. With `stop_at_operand`, all that follows
 * the first operand is kept too. After --help or a mistake it exits. */
void cli_parse(const struct command *command, char **arguments, const struct cli_option *options, bool stop_at_operand);

/* Says what is wrong and where the help is, and exits. */
_Noreturn void cli_misuse(const struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* These exit on a mistake. `bare_ns` is the unit of a number that has none, or 0 to require one. */
int cli_choice(const struct command *command, const char *option, const char *typed, const char *const *choices);
uint32_t cli_positive(const struct command *command, const char *what, const char *typed);
uint64_t cli_duration_ns(const struct command *command, const char *what, const char *typed, uint64_t bare_ns);

/* Whether a name that the user typed fits any site, mark or gauge. */
bool cli_names_a_site(const struct profile *profile, struct list_entry entry);

#endif
