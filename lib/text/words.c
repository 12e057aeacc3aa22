#include "text/words.h"

#include <string.h>

#include "text/utf8.h"

#define WHITE_SPACE " \t\r\n"
#define LONGEST_WORD 40

size_t word_trim(const char **text)
{
    *text += strspn(*text, WHITE_SPACE);

    size_t length = strlen(*text);

    while (length > 0 && strchr(WHITE_SPACE, (*text)[length - 1]))
        length--;
    return length;
}

static size_t common_start(const char *typed, size_t length, const char *choice)
{
    size_t same = 0;

    while (same < length && ascii_lower(typed[same]) == ascii_lower(choice[same]))
        same++;
    return same;
}

int word_index(const char *typed, const char *const *choices)
{
    size_t length = word_trim(&typed);

    for (int index = 0; choices[index]; index++)
        if (strlen(choices[index]) == length && common_start(typed, length, choices[index]) == length)
            return index;
    return -1;
}

static size_t edit_distance(const char *typed, size_t length, const char *choice)
{
    size_t row[LONGEST_WORD + 1];

    for (size_t at = 0; at <= length; at++)
        row[at] = at;
    for (; *choice; choice++) {
        size_t diagonal = row[0]++;

        for (size_t at = 1; at <= length; at++) {
            size_t replaced = diagonal + (ascii_lower(typed[at - 1]) != ascii_lower(*choice));

            diagonal = row[at];
            row[at] = LESSER(replaced, LESSER(row[at], row[at - 1]) + 1);
        }
    }
    return row[length];
}

const char *word_nearest(const char *typed, size_t length, const char *const *choices)
{
    const char *nearest = NULL;
    size_t least = length > 3 ? 3 : 2;

    for (; length <= LONGEST_WORD && *choices; choices++) {
        size_t shorter = LESSER(length, strlen(*choices));
        size_t distance = edit_distance(typed, length, *choices);

        /* One word starts the other, as with LAPSE_OUTPUT and LAPSE_OUT. */
        if (shorter >= 3 && common_start(typed, shorter, *choices) == shorter)
            distance = LESSER(distance, 1);
        if (distance < least) {
            least = distance;
            nearest = *choices;
        }
    }
    return nearest;
}

bool word_fits(const char *pattern, size_t length, const char *name)
{
    const char *end = pattern + length, *after_star = NULL, *retry_from = NULL;
    uint32_t code;

    while (pattern < end && strchr(WHITE_SPACE, *pattern))
        pattern++;
    while (pattern < end && strchr(WHITE_SPACE, end[-1]))
        end--;
    while (*name) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            retry_from = name;
        } else if (pattern < end && (*pattern == '?' || ascii_lower(*pattern) == ascii_lower(*name))) {
            size_t step = *pattern++ == '?' ? utf8_decode(name, &code) : 1;

            name += GREATER(step, 1);
        } else if (after_star) {
            pattern = after_star;
            name = ++retry_from;
        } else {
            return false;
        }
    }
    return pattern + strspn(pattern, "*") >= end;
}

bool word_matches(const char *pattern, const char *name)
{
    size_t length = strlen(pattern);

    for (const char *start = name; *start; start++)
        if (common_start(pattern, length, start) == length)
            return true;
    return word_fits(pattern, length, name);
}

int word_switch(const char *typed)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true", NULL};
    int index = word_index(typed, words);

    return index < 0 ? -1 : index % 2;
}
