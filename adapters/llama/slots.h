/* Redirecting the calls that loaded objects make, through the slots in which the loader put their targets. */
#ifndef LAPSE_LLAMA_SLOTS_H
#define LAPSE_LLAMA_SLOTS_H

#include <stdbool.h>

#include "attach.h"

struct redirection {
    const char *symbol;
    void *from; /* only slots that lead here are changed; NULL for wherever they lead */
    void *to;
    unsigned slots; /* how many it has changed */
};

/* `list` ends with a NULL symbol. With `within`, only the object at that address is changed. Not thread-safe. */
void slots_redirect(struct redirection *list, const void *within, symbol_finder *find);

/* Whether objects have been loaded since the last call. */
bool slots_are_new(void);

#endif
