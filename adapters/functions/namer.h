/* Asks lapse-names about an object. A hook may run inside malloc, in a signal handler or on a tiny stack, where libdw
 * and the demangler cannot; so they run in a process of their own, which the program never sees. */
#ifndef LAPSE_FUNCTIONS_NAMER_H
#define LAPSE_FUNCTIONS_NAMER_H

#include "answer.h"
#include "symbols/objects.h"

#define NAMER_PROGRAM "lapse-names"

struct reply {
    struct answer *answer; /* NULL after a failure */
    const char *failed;    /* what then went wrong */
    int error;
};

void namer_start(void);

/* Whether the user has named the only functions to record. */
bool namer_is_selective(void);

/* For one thread at a time, with its signals blocked. */
struct reply namer_ask_functions(const struct object *object, uintptr_t from, uintptr_t to);
struct reply namer_ask_catch(const struct object *object, uintptr_t offset);

void namer_free(struct answer *answer);

#endif
