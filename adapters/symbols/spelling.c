#include "spelling.h"

#include <stdbool.h>
#include <string.h>

#define LONGEST_WHOLE_NAME 100

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_word_letter(char letter)
{
    return letter == '_' || (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
}

/* The length of the word "operator" at `at`, with any sign that could be taken for a bracket; or 0. */
static size_t operator_length(const char *name, const char *at)
{
    static const char *const signs[] = {"<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "->", "<", ">", "()", "[]"};
    size_t word = strlen("operator");

    if (*at != 'o' || !starts_with(at, "operator") || is_word_letter(at[word]) || (at > name && is_word_letter(at[-1])))
        return 0;
    for (size_t index = 0; index < sizeof signs / sizeof *signs; index++)
        if (starts_with(at + word, signs[index]))
            return word + strlen(signs[index]);
    return word;
}

/* The length of the operator, bracketed group or single letter at `at`. In parentheses, < and > may be comparisons. */
static size_t piece_length(const char *name, const char *at)
{
    const char *end = at;
    int angles = 0, others = 0;

    do {
        size_t length = operator_length(name, end);

        if (length == 0) {
            others += (strchr("([{", *end) != NULL) - (strchr(")]}", *end) != NULL);
            angles += others == 0 ? (*end == '<') - (*end == '>') : 0;
        }
        end += length ? length : 1;
    } while (*end && (angles > 0 || others > 0));
    return (size_t)(end - at);
}

static bool is_parameter_list(const char *name, const char *at)
{
    return *at == '(' && at > name && at[-1] != ' ' && at[-1] != ':';
}

void spelling_drop_return_type(char *name)
{
    const char *start = name;

    for (const char *at = name; *at && !is_parameter_list(name, at) && !operator_length(name, at);
         at += piece_length(name, at))
        start = *at == ' ' ? at + 1 : start;
    /* One that returns a pointer to a function has its type on both sides. */
    if (*start && !starts_with(start, "(*") && !starts_with(start, "(&"))
        memmove(name, start, strlen(start) + 1);
}

/* Replaces the piece at `at` with `text`, if that is no longer, and returns what follows. */
static char *replace_piece(char *name, char *at, const char *text)
{
    size_t old = piece_length(name, at), new = strlen(text);

    if (new > old)
        return at + old;
    memmove(at + new, at + old, strlen(at + old) + 1);
    return mempcpy(at, text, new);
}

void spelling_shorten(char *name)
{
    if (strlen(name) <= LONGEST_WHOLE_NAME)
        return;
    for (char *at = name; *at;) {
        size_t length = operator_length(name, at);

        at = *at == '<' ? replace_piece(name, at, "<>") : at + (length ? length : 1);
    }
}

void spelling_make_bare(char *name)
{
    char *parameters = NULL;

    for (char *at = name; *at;) {
        parameters = is_parameter_list(name, at) ? at : parameters;
        if (*at == '<' || starts_with(at, "[abi:") || starts_with(at, " <"))
            at = replace_piece(name, at, "");
        else
            at += piece_length(name, at);
    }
    if (parameters)
        *parameters = '\0';
}
