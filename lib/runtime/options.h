/* Option structs, which grow from release to release. */
#ifndef LAPSE_RUNTIME_OPTIONS_H
#define LAPSE_RUNTIME_OPTIONS_H

#include <string.h>

#include "os/compiler.h"

/* Copies an option struct of any release into this one's. Returns false if it sets a field that we do not know. */
static inline bool read_options(void *ours, size_t our_bytes, const void *theirs, size_t first_release_bytes)
{
    size_t their_bytes;

    memset(ours, 0, our_bytes);
    if (!theirs)
        return true;
    memcpy(&their_bytes, theirs, sizeof their_bytes);
    their_bytes = their_bytes ? their_bytes : first_release_bytes;
    memcpy(ours, theirs, LESSER(our_bytes, their_bytes));
    memcpy(ours, &our_bytes, sizeof our_bytes);
    for (size_t at = our_bytes; at < their_bytes; at++)
        if (((const char *)theirs)[at])
            return false;
    return true;
}

#define BYTES_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

#endif
