/* What measuring cost: each span at the price that its process measured for one. */
#ifndef LAPSE_PROFILE_COST_H
#define LAPSE_PROFILE_COST_H

#include "profile/profile.h"

struct cost {
    uint64_t ns;
    /* Of a process's life, for the thread that went furthest over its budget or came nearest. 0 without a budget. */
    double budget_percent, spent_percent;
    double counting_percent; /* what it would have spent if every span were only counted */
};

struct cost cost_of(const struct profile *profile);

#endif
