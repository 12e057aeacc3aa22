/* What one scrape found. A subject is a process, a site, a gauge or the like: one set of labels, with values. */
#ifndef LAPSE_SERVE_SUBJECTS_H
#define LAPSE_SERVE_SUBJECTS_H

#include "profile/distribution.h"

/* In the order of the page. exposition.c names them. */
enum metric {
    METRIC_DURATION,
    METRIC_LONGEST,
    METRIC_SELF,
    METRIC_OPEN,
    METRIC_OPEN_TIME,
    METRIC_DEADLINE,
    METRIC_MISSED,
    METRIC_WORK,
    METRIC_MARKS,
    METRIC_VALUE,
    METRIC_LEAST,
    METRIC_MOST,
    METRIC_STEP,
    METRIC_PROMPT_TOKENS,
    METRIC_DECODE_TOKENS,
    METRIC_STEP_CPU,
    METRIC_FAILED_STEPS,
    METRIC_FIRST_TOKEN,
    METRIC_BETWEEN_TOKENS,
    METRIC_OPERATOR_TIME,
    METRIC_OPERATOR_WAIT,
    METRIC_DROPPED,
    METRIC_START,
    METRIC_DAMAGED,
    METRICS
};

/* A subject has at most one of these. */
#define HISTOGRAM_METRICS \
    (1U << METRIC_DURATION | 1U << METRIC_STEP | 1U << METRIC_FIRST_TOKEN | 1U << METRIC_BETWEEN_TOKENS)

/* Who gets room first when not all fit. */
enum precedence {
    PRECEDENCE_PROCESS,
    PRECEDENCE_DEADLINE, /* and steps of inference */
    PRECEDENCE_OTHER,
};

struct subject {
    uint64_t process_id;
    enum precedence precedence;
    size_t seniority;              /* how many of its sort its process had before it */
    size_t labels_at;              /* in the labels of the subjects; each begins with a comma */
    size_t label_bytes;            /* without the unit */
    size_t unit_bytes;             /* of the label that follows those */
    uint32_t metrics;              /* a bit for each that it has */
    double values[METRICS];        /* of a histogram, the sum */
    struct distribution durations; /* the rest of its histogram */
};

/* Starts zeroed. */
struct subjects {
    struct buffer items, labels;
    size_t processes, unreadable_processes;
    size_t omitted_series;
};

/* Reads the recorders that are running now; `pid` is as for recorders_find(). Returns 0 or -errno. */
int subjects_gather(struct subjects *subjects, uint32_t pid);

/* Leaves out whole subjects, and counts their series, until the rest have no more than `most_series`. */
void subjects_limit(struct subjects *subjects, size_t most_series);

/* Appends them in Prometheus's text format, version 0.0.4. */
void subjects_expose(const struct subjects *subjects, size_t most_series, struct buffer *out);

static inline size_t subjects_count(const struct subjects *subjects)
{
    return BUFFER_COUNT(&subjects->items, struct subject);
}

static inline struct subject *subject_at(const struct subjects *subjects, size_t index)
{
    return &BUFFER_ITEMS(&subjects->items, struct subject)[index];
}

static inline bool subject_has(const struct subject *subject, enum metric metric)
{
    return subject->metrics >> metric & 1;
}

static inline void subjects_free(struct subjects *subjects)
{
    buffer_free(&subjects->items);
    buffer_free(&subjects->labels);
}

static inline double in_seconds(uint128 ns)
{
    return (double)ns / (double)NS_PER_S;
}

#endif
