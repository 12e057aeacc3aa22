/* Words that users type: any letter case, stray white space, the same in every locale. */
#ifndef LAPSE_TEXT_WORDS_H
#define LAPSE_TEXT_WORDS_H

#include "os/compiler.h"

static inline char ascii_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

/* Moves `*text` past leading white space and returns its length without trailing white space. */
size_t word_trim(const char **text);

/* The place of `typed` in the NULL-ended `choices`, or -1. */
int word_index(const char *typed, const char *const *choices);

/* The choice that the first `length` bytes of `typed` were probably meant to be, or NULL. */
const char *word_nearest(const char *typed, size_t length, const char *const *choices);

/* Whether the whole of `name` fits the first `length` bytes of `pattern`, with * for any text and ? for any character.
 * Only the case of ASCII letters is ignored. */
bool word_fits(const char *pattern, size_t length, const char *name);

/* Whether `name` fits `pattern` or contains it. Names hold stars of their own, so the literal reading counts too. */
bool word_matches(const char *pattern, const char *name);

/* 1 for 1, yes, on or true; 0 for their opposites; else -1. */
int word_switch(const char *typed);

#endif
