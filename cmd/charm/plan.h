/* A profile in Charm++'s terms. Its entries never nest, so an entry here is a site and its time is self time. */
#ifndef LAPSE_CMD_CHARM_PLAN_H
#define LAPSE_CMD_CHARM_PLAN_H

#include "profile/ranks.h"

#define MOST_MARK_NUMBERS 256

struct pe {
    const struct profile_rank *rank; /* NULL for a thread */
    const struct life *life;
    uint32_t process; /* NO_INDEX for a rank that is only part of a sum */
    uint32_t first_row, row_count;
    uint64_t threads; /* that its rows stand for; at least 1 */
};

/* One entry on one PE. Open spans count, as in a report. */
struct entry_totals {
    uint64_t self_ns, count, open, max_ns;
    lapse_bin binned; /* all its bins together */
};

struct plan {
    const struct profile *profile;
    struct buffer pes;     /* struct pe */
    struct buffer entries; /* uint32_t: the site of each */
    struct buffer marks;   /* const struct profile_series *, by number */
    struct map entry_of_site;
    struct grid grid; /* of every PE */
    uint64_t width_ns;
    bool has_summed_ranks, has_async;
    bool has_detail; /* every entry has bins on every PE, which add up to its totals */

    /* Room for work on one PE. */
    struct entry_totals *totals;
    lapse_bin *bins;
    struct buffer stakes;
};

/* Returns false for want of memory. Free the plan either way. */
bool plan_make(struct plan *plan, const struct profile *profile);
void plan_free(struct plan *plan);

/* Fills `plan->totals`. */
void plan_tally(struct plan *plan, const struct pe *pe);

static inline uint32_t plan_pe_count(const struct plan *plan)
{
    return (uint32_t)BUFFER_COUNT(&plan->pes, struct pe);
}

static inline const struct pe *plan_pe(const struct plan *plan, uint32_t number)
{
    return &BUFFER_ITEMS(&plan->pes, struct pe)[number];
}

static inline uint32_t plan_entry_count(const struct plan *plan)
{
    return (uint32_t)BUFFER_COUNT(&plan->entries, uint32_t);
}

static inline const struct profile_site *plan_entry_site(const struct plan *plan, uint32_t entry)
{
    return profile_site_at(plan->profile, BUFFER_ITEMS(&plan->entries, uint32_t)[entry]);
}

static inline uint32_t plan_mark_count(const struct plan *plan)
{
    return (uint32_t)BUFFER_COUNT(&plan->marks, const struct profile_series *);
}

static inline const struct profile_series *plan_mark(const struct plan *plan, uint32_t number)
{
    return BUFFER_ITEMS(&plan->marks, const struct profile_series *)[number];
}

#endif
