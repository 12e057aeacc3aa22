/* Lists of names as people type them. A name stands for the sites whose whole name it fits, in any letter case, with
 * * for any text and ? for any character. Entries are parted by commas or semicolons; a name may hold commas. */
#ifndef LAPSE_TEXT_LISTS_H
#define LAPSE_TEXT_LISTS_H

#include "os/compiler.h"

#define LIST_BYTES 4096

/* Part of a list. */
struct list_entry {
    const char *name;
    size_t length;
    uint64_t deadline_ns;
};

/* Takes the text up to the next semicolon. False at the end. */
bool list_next_names(const char **list, struct list_entry *entry);
bool list_entry_holds(struct list_entry entry, const char *name);
bool list_holds(const char *list, const char *name);

/* Takes the next NAME=TIME. False at the end, which leaves `*list` empty, or at a mistake, which leaves it there. */
bool list_next_deadline(const char **list, struct list_entry *entry);

/* The last deadline in the list that fits `name`, else `otherwise`. */
uint64_t list_deadline_ns(const char *list, const char *name, uint64_t otherwise);

#endif
