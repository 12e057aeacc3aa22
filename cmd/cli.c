#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/message.h"
#include "text/amounts.h"
#include "text/escape.h"
#include "text/words.h"

#define MOST_OPTIONS 31
#define LONGEST_LINE_BYTES 16384

static PRINTF_LIKE(3, 0) void write_line(FILE *stream, const char *lead, const char *format, va_list arguments)
{
    char text[LONGEST_LINE_BYTES];
    struct buffer line = {0};

    vsnprintf(text, sizeof text, format, arguments);
    escape_for_terminal(&line, text);
    if (!buffer_reserve(&line, 1))
        message_blunt(text);
    fprintf(stream, "%s%s\n", lead, line.failed ? text : buffer_text(&line));
    buffer_free(&line);
}

void cli_say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(stderr, "lapse: ", format, arguments);
    va_end(arguments);
}

void cli_complain(const char *sentence)
{
    cli_say("%s", sentence);
}

void cli_print(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(stdout, "", format, arguments);
    va_end(arguments);
}

int cli_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    cli_say("cannot write to standard output: %s", strerror(errno));
    return STATUS_FAILED;
}

const char *cli_shell_word(const char *text)
{
    static struct buffer word;

    word.length = 0;
    escape_for_shell(&word, text);
    return buffer_reserve(&word, 1) ? buffer_text(&word) : text;
}

void cli_misuse(const struct command *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line(stderr, "lapse: ", format, arguments);
    va_end(arguments);
    cli_say("for examples, see: lapse %s%s--help", command ? command->name : "", command ? " " : "");
    exit(STATUS_USAGE);
}

static const struct cli_option *find_long(const struct command *command, const struct cli_option *options,
                                          const char *typed, const char *name)
{
    const char *names[MOST_OPTIONS + 2] = {"help"};
    char alone[64];
    size_t length = strcspn(name, "=");

    for (size_t index = 0; index < MOST_OPTIONS && options[index].name; index++)
        names[index + 1] = options[index].name;
    snprintf(alone, sizeof alone, "%.*s", (int)length, name);

    int found = name == typed + 2 ? word_index(alone, names) : -1;
    const char *nearest = word_nearest(name, length, names);

    if (found >= 0)
        return found == 0 ? NULL : &options[found - 1];
    if (nearest)
        cli_misuse(command, "unknown option '%s'; did you mean --%s?", typed, nearest);
    cli_misuse(command, "unknown option '%s'", typed);
}

/* NULL for the help. `attached` gets the value that is part of the same word, if any. */
static const struct cli_option *find_option(const struct command *command, const struct cli_option *options,
                                            const char *typed, const char **attached)
{
    if (strcmp(typed, "-h") == 0)
        return NULL;
    for (const struct cli_option *option = options; option->name; option++) {
        /* "-output" is a slip of the finger, not the file "utput". */
        if (option->letter == typed[1] && (!typed[2] || option->value) && strcmp(typed + 1, option->name) != 0) {
            *attached = typed[2] ? typed + 2 + (typed[2] == '=') : NULL;
            return option;
        }
    }
    *attached = strchr(typed, '=') ? strchr(typed, '=') + 1 : NULL;
    return find_long(command, options, typed, typed + (typed[1] == '-' ? 2 : 1));
}

/* The result lasts as long as the command. */
static const char *joined(const char *first, const char *second)
{
    struct buffer both = {0};

    buffer_printf(&both, "%s;%s", first, second);
    return buffer_text(&both);
}

/* Returns how many further words it used. */
static int take_option(const struct command *command, char **words, const struct cli_option *options)
{
    const char *attached = NULL;
    const struct cli_option *option = find_option(command, options, words[0], &attached);

    if (!option) {
        fputs(command->help, stdout);
        if (command->print_more_help)
            command->print_more_help();
        exit(cli_finish(0));
    }
    if (option->flag) {
        if (attached)
            cli_misuse(command, "--%s takes no value", option->name);
        *option->flag = true;
        return 0;
    }

    const char *value = attached ? attached : words[1];

    if (!value || !*value || (!attached && strcmp(words[1], "--") == 0))
        cli_misuse(command, "--%s needs a value", option->name);
    *option->value = option->repeats && *option->value ? joined(*option->value, value) : value;
    return attached ? 0 : 1;
}

void cli_parse(const struct command *command, char **arguments, const struct cli_option *options, bool stop_at_operand)
{
    char **kept = arguments;
    bool options_over = false;

    for (; *arguments; arguments++) {
        if (options_over || (*arguments)[0] != '-' || !(*arguments)[1]) {
            *kept++ = *arguments;
            options_over |= stop_at_operand;
        } else if (strcmp(*arguments, "--") == 0) {
            options_over = true;
        } else {
            arguments += take_option(command, arguments, options);
        }
    }
    *kept = NULL;
}

int cli_choice(const struct command *command, const char *option, const char *typed, const char *const *choices)
{
    char list[256] = "";
    int index = word_index(typed, choices);

    if (index >= 0)
        return index;
    for (const char *const *choice = choices; *choice; choice++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s",
                 choice == choices ? ""
                 : choice[1]       ? ", "
                                   : " or ",
                 *choice);
    cli_misuse(command, "--%s is '%s', but must be %s", option, typed, list);
}

uint32_t cli_positive(const struct command *command, const char *what, const char *typed)
{
    const char *digits = typed;
    size_t length = word_trim(&digits);
    unsigned long long number = strtoull(digits, NULL, 10);

    if (strspn(digits, "0123456789") != length || number == 0 || number > INT32_MAX)
        cli_misuse(command, "%s is '%s', but must be a whole number from 1 to %d", what, typed, INT32_MAX);
    return (uint32_t)number;
}

uint64_t cli_duration_ns(const struct command *command, const char *what, const char *typed, uint64_t bare_ns)
{
    uint64_t ns;

    if (!amount_duration(typed, strlen(typed), bare_ns, &ns))
        cli_misuse(command, "%s is '%s', but must be a time such as 500us, 0.5 ms or 2s", what, typed);
    return ns;
}

bool cli_names_a_site(const struct profile *profile, struct list_entry entry)
{
    for (size_t index = 0; index < PROFILE_COUNT(profile, local_sites, site); index++)
        if (list_entry_holds(entry, PROFILE_ITEMS(profile, local_sites, site)[index].name))
            return true;
    return false;
}
