/* Where the steps of a model spent their time: by operator, or by what operators have in common. */
#ifndef LAPSE_PROFILE_OPERATORS_H
#define LAPSE_PROFILE_OPERATORS_H

#include "profile/inference.h"

enum operator_grouping {
    OPERATORS_BY_TYPE, /* and backend */
    OPERATORS_BY_ROLE,
    OPERATORS_BY_LAYER,
    OPERATORS_EACH,
    OPERATOR_GROUPINGS,
};

/* Of the texts and the layer, only what the grouping has in common means anything. */
struct operator_row {
    const char *type, *role, *shape, *backend;
    uint32_t layer;                 /* NO_INDEX outside the layers */
    bool launch;                    /* some of its time is only that of a launch */
    uint64_t fields[LEDGER_FIELDS]; /* by enum operator_field */
    uint64_t each_step_ns;
    double percent; /* of the time of the steps */
    double mean_finished;
    bool sees_waiting; /* in some runs, which the next two are of */
    uint64_t mean_slowest_ns;
    double waited_percent; /* of the threads' time */
};

/* Appends a struct operator_row for each group, the costliest first; layers in order. Returns 0 or -ENOMEM. */
int operators_select(struct buffer *rows, const struct profile *profile, const struct llm_model *model,
                     enum llm_measure kind, enum operator_grouping grouping);

/* NULL for the steps themselves. */
static inline const struct profile_site *ledger_site(const struct profile *profile, const struct profile_ledger *ledger)
{
    return ledger->local_site == NO_INDEX ? NULL : &PROFILE_ITEMS(profile, local_sites, site)[ledger->local_site];
}

/* A hash that ledgers share if they are of the same thing. */
uint64_t ledger_key(const struct profile *profile, const struct profile_ledger *ledger);

void ledger_add(uint64_t sum[LEDGER_FIELDS], const uint64_t fields[LEDGER_FIELDS]);

#endif
