/* The energy of each path and phase, summed over a launcher's processes. */
#ifndef LAPSE_CMD_ENERGY_ACCOUNTS_H
#define LAPSE_CMD_ENERGY_ACCOUNTS_H

#include "energy/watch.h"
#include "format/writer.h"

/* Starts zeroed. */
struct accounts {
    struct buffer entries;
    struct map keys;
    size_t unread; /* processes that could not be added */
};

/* Adds what a process has been given. The names and times are from a snapshot of it, taken now. */
void accounts_add(struct accounts *accounts, const struct watch *watch);

void accounts_copy(struct accounts *to, const struct accounts *from);

/* Writes a record for each entry. */
void accounts_write(const struct accounts *accounts, struct writer *writer, const struct sampler *sampler);

void accounts_free(struct accounts *accounts);

#endif
