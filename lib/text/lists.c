#include "text/lists.h"

#include <string.h>

#include "text/amounts.h"
#include "text/words.h"

#define BETWEEN_ENTRIES ",; \t\r\n"
#define DIGITS "0123456789"

bool list_next_names(const char **list, struct list_entry *entry)
{
    *list += strspn(*list, BETWEEN_ENTRIES);
    *entry = (struct list_entry){.name = *list, .length = strcspn(*list, ";\n")};
    *list += entry->length;
    return entry->length > 0;
}

bool list_entry_holds(struct list_entry entry, const char *name)
{
    for (size_t at = 0, length; at < entry.length; at += length + 1) {
        length = strcspn(entry.name + at, ",;\n");
        if (word_fits(entry.name + at, length, name))
            return true;
    }
    return word_fits(entry.name, entry.length, name);
}

bool list_holds(const char *list, const char *name)
{
    for (struct list_entry entry; list_next_names(&list, &entry);)
        if (list_entry_holds(entry, name))
            return true;
    return false;
}

/* A comma between the first digits is a decimal point. */
static size_t time_length(const char *time)
{
    size_t spaces = strspn(time, " "), whole = spaces + strspn(time + spaces, DIGITS);
    size_t from = time[whole] == ',' && strspn(time + whole + 1, DIGITS) > 0 ? whole + 1 : 0;

    return from + strcspn(time + from, ",;\n");
}

bool list_next_deadline(const char **list, struct list_entry *entry)
{
    const char *name = *list += strspn(*list, BETWEEN_ENTRIES);

    /* A name such as operator= has equals signs of its own. */
    for (const char *sign = name + strcspn(name, "=;\n"); *sign == '='; sign += 1 + strcspn(sign + 1, "=;\n")) {
        size_t length = time_length(sign + 1);

        *entry = (struct list_entry){.name = name, .length = (size_t)(sign - name)};
        if (sign > name && amount_duration(sign + 1, length, 0, &entry->deadline_ns)) {
            *list = sign + 1 + length;
            return true;
        }
        if (strspn(sign + 1, " -." DIGITS) > strspn(sign + 1, " "))
            break; /* meant as a time */
    }
    return false;
}

uint64_t list_deadline_ns(const char *list, const char *name, uint64_t otherwise)
{
    for (struct list_entry entry; list_next_deadline(&list, &entry);)
        if (word_fits(entry.name, entry.length, name))
            otherwise = entry.deadline_ns;
    return otherwise;
}
