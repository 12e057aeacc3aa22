/* How evenly the work was shared among the members of a run: its ranks if it has several, else its threads. */
#ifndef LAPSE_PROFILE_BALANCE_H
#define LAPSE_PROFILE_BALANCE_H

#include "profile/summary.h"

/* `least` and `most` index the profile's ranks or threads. */
struct spread {
    uint64_t min, mean, max, members;
    uint32_t least, most;
    uint128 sum;
};

/* Of self time. A rank that never ran the site counts as 0; a thread that never did is left out. */
struct site_spread {
    uint32_t site;
    struct spread self;
    uint64_t lost_ns; /* the most less the mean: what even shares would save */
};

struct balance {
    bool of_ranks;
    uint64_t members; /* 0 if there are fewer than two */
    struct spread useful, peak_bytes;
    uint64_t elapsed_ns;

    /* Percentages: mean over most useful time; most useful over elapsed time; their product. */
    double load_balance, communication, efficiency;

    struct buffer working; /* struct site_spread, the most time lost first */
    struct buffer waiting; /* the same for communication and waits, the longest first */
};

/* Returns 0 or -ENOMEM. Free it either way. */
int balance_find(struct balance *balance, const struct profile *profile, const char *filter);
void balance_free(struct balance *balance);

/* A rank's time apart from communication, waits, and starting and ending MPI. */
uint64_t rank_useful_ns(const struct profile_rank *rank);

/* The runs of one operation, over all threads and processes. */
struct team_row {
    uint32_t path, worst_member; /* the one whose slowness lost the most time; NO_INDEX if none did */
    uint64_t fields[TEAM_CAUSED_NS];
    uint64_t mean_slowest_ns;
    double lost_percent; /* of the time that the team spent */
};

/* Appends a team_row for each, the most time lost first. */
void teams_select(struct buffer *rows, const struct profile *profile, const char *filter);

#endif
