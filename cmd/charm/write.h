/* The text of each file of a set. A failed allocation shows in `out->failed`. */
#ifndef LAPSE_CMD_CHARM_WRITE_H
#define LAPSE_CMD_CHARM_WRITE_H

#include "charm/files.h"
#include "charm/plan.h"

void write_sts(struct buffer *out, const struct plan *plan, const struct life *run);

/* Both need plan_tally() of that PE. */
void write_sum(struct buffer *out, struct plan *plan, uint32_t number);
void write_detail(struct buffer *out, struct plan *plan, uint32_t number);

static inline uint64_t nearest_us(uint64_t ns)
{
    return ns / NS_PER_MICROSECOND + (ns % NS_PER_MICROSECOND >= NS_PER_MICROSECOND / 2);
}

#endif
