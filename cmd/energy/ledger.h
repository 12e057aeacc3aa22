/* The energy of each path and phase, summed over a launcher's processes. */
#ifndef LAPSE_CMD_ENERGY_LEDGER_H
#define LAPSE_CMD_ENERGY_LEDGER_H

#include "energy/watch.h"
#include "format/writer.h"

/* Starts zeroed. */
struct ledger {
    struct buffer entries;
    struct map keys;
    size_t unread; /* processes that could not be added */
};

/* Adds what a process has been given. The names and times are from a snapshot of it, taken now. */
void ledger_add(struct ledger *ledger, const struct watch *watch);

void ledger_copy(struct ledger *to, const struct ledger *from);

/* Writes a record for each entry. */
void ledger_write(const struct ledger *ledger, struct writer *writer, const struct sampler *sampler);

void ledger_free(struct ledger *ledger);

#endif
