/* What the parts of `lapse diff` share. */
#ifndef LAPSE_CMD_DIFF_H
#define LAPSE_CMD_DIFF_H

#include "profile/comparison.h"
#include "report/page.h"

/* Where the runs of one side came from. */
struct origin {
    char *const *words;          /* as typed; NULL ends them */
    struct buffer command, host; /* of its first run */
    uint64_t ranks;
    struct map run_keys;
};

struct diff {
    struct comparison comparison;
    struct origin origins[SIDES];
    bool keep_failed;
    size_t most_rows;

    size_t faults;               /* runs and files that were left out because they failed or are damaged */
    size_t repeats, shared_runs; /* runs that were given twice on one side, and on both */
    bool hosts_differ, ranks_differ, has_drops;
    struct buffer unmatched; /* a chosen name that fits no site that is on both sides */
};

/* Adds the runs of one side. Returns false, after saying why, if it has none or cannot be read. */
bool diff_load_side(struct diff *diff, enum side side);

typedef void diff_form(struct page *page, const struct diff *diff);

void diff_as_text(struct page *page, const struct diff *diff);
void diff_as_markdown(struct page *page, const struct diff *diff);
void diff_as_json(struct page *page, const struct diff *diff);
void diff_as_html(struct page *page, const struct diff *diff);

/* "-" is standard output. Returns false after saying why. */
bool diff_write(const struct diff *diff, diff_form *form, const char *path);

/* The comparison's own gate, unless the inputs make that worthless. */
static inline enum gate diff_gate(const struct diff *diff)
{
    bool is_spoilt = diff->faults > 0 || diff->shared_runs > 0 || diff->unmatched.length > 0;

    return diff->comparison.gate == GATE_PASSED && is_spoilt ? GATE_UNDECIDED : diff->comparison.gate;
}

#endif
