/* Two sets of runs, compared site by site. docs/diff.md explains the method.
 *
 * Add the runs, judge once, and read the changes. Only one figure is kept of each site in each run. */
#ifndef LAPSE_PROFILE_COMPARISON_H
#define LAPSE_PROFILE_COMPARISON_H

#include "os/memory.h"
#include "profile/summary.h"

#define LEAST_RUNS 3     /* on each side, to tell change from noise */
#define MAJOR_SHARE 0.01 /* of the time */

enum side {
    SIDE_BASE,
    SIDE_NEW,
    SIDES,
};

enum metric {
    METRIC_TOTAL,
    METRIC_SELF,
    METRIC_MEAN,
    METRIC_P50,
    METRIC_P90,
    METRIC_P99,
    METRIC_P999,
    METRIC_P9999,
};

enum subject {
    SUBJECT_SITE,
    SUBJECT_WHOLE_RUN,
    SUBJECT_LATENCY, /* of a model's tokens */
};

/* In the order in which they are shown. */
enum verdict {
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_UNSURE, /* it moved, but the machine may have done that */
    VERDICT_NEW,
    VERDICT_GONE,
    VERDICT_TOO_FEW,
    VERDICT_NOISE,
    VERDICTS,
};

/* From best to worst. */
enum gate {
    GATE_NONE,
    GATE_PASSED,
    GATE_UNDECIDED,
    GATE_FAILED,
};

struct compared_run {
    enum side side;
    uint64_t start_unix_ns;
    uint32_t pair; /* its number, if the comparison is paired */
};

/* One site in one run. */
struct observation {
    uint32_t run, next; /* the second is its site's previous observation, or NO_INDEX */
    double log_value;
    double log_pace; /* of a figure that neither its count nor its children move, to tell the machine's speed by */
};

/* What became of one site. A ratio of 0.1 means 10% longer. */
struct change {
    const char *name, *category;
    lapse_kind kind;
    enum subject subject;
    bool async;
    uint32_t last_observation;
    uint32_t appearances[SIDES], runs[SIDES];             /* the second counts those in which it has the metric */
    double spans[SIDES], total_ns[SIDES], self_ns[SIDES]; /* summed over the runs */

    /* The rest is set by comparison_judge(). */
    bool chosen, major;
    double value_ns[SIDES], count[SIDES]; /* in a typical run, and the mean; 0 on a side with no `runs` */
    double measured;                      /* the ratio of the values, if it has both */
    bool tested;                          /* the next four are known */
    double ratio, least, most;            /* without what the machine did; and its interval */
    double most_measured;                 /* the end of the interval of `measured` */
    enum verdict verdict;
    enum gate gate;
};

/* Set the first four, and zero the rest. */
struct comparison {
    enum metric metric;
    const char *chosen_names; /* a list as in text/lists.h, or NULL for all sites */
    bool gated;
    double limit; /* the greatest ratio that passes */

    struct buffer runs, observations, changes;
    struct map change_ids;
    struct pool names;
    uint32_t run_counts[SIDES];

    /* Set by comparison_judge(), which also sorts the changes: the chosen first, and the most telling of those. */
    size_t chosen_count, verdicts[VERDICTS], gates[GATE_FAILED + 1];
    uint32_t rounds;        /* how often the sides took turns: 1 for two batches, or a fixed order */
    bool in_turns;          /* often enough for drift to fall on both alike */
    bool paired;            /* one run each in a changing order, and often enough to compare each with its neighbour */
    bool fixed_order;       /* in turns, but with the same side first nearly every time */
    size_t witnesses;       /* sites that could show the machine's speed */
    bool widespread;        /* in batches, most of those moved the same way */
    double blind_to;        /* the greatest ratio that a site that passed may have */
    double blind_to_shared; /* the same for a change that all those sites share */
    double finest;          /* the least ratio that would stand out in any major site; 0 if none was tested */
    enum gate gate;
};

/* Both return 0 or -ENOMEM. */
int comparison_add(struct comparison *comparison, enum side side, const struct profile *run,
                   const struct summary *summary);
int comparison_judge(struct comparison *comparison);

void comparison_free(struct comparison *comparison);

static inline size_t comparison_count(const struct comparison *comparison)
{
    return BUFFER_COUNT(&comparison->changes, struct change);
}

static inline struct change *change_at(const struct comparison *comparison, size_t index)
{
    return &BUFFER_ITEMS(&comparison->changes, struct change)[index];
}

static inline bool comparison_has_too_few_runs(const struct comparison *comparison)
{
    return LESSER(comparison->run_counts[SIDE_BASE], comparison->run_counts[SIDE_NEW]) < LEAST_RUNS;
}

static inline uint128 value_in_whole_ns(const struct change *change, enum side side)
{
    return (uint128)LESSER(change->value_ns[side] + 0.5, 0x1p127);
}

static inline bool change_has_both_sides(const struct change *change)
{
    return change->runs[SIDE_BASE] > 0 && change->runs[SIDE_NEW] > 0;
}

#endif
