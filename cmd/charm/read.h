/* What the files of a set hold. A fault shows in the scanner. */
#ifndef LAPSE_CMD_CHARM_READ_H
#define LAPSE_CMD_CHARM_READ_H

#include "charm/runs.h"
#include "os/memory.h"
#include "profile/profile.h"

#define MOST_PES 1000000
#define MOST_ENTRIES LAPSE_MAX_SITES

struct sts_entry {
    const char *name; /* with its class */
    const char *category;
};

/* Starts zeroed. */
struct sts {
    struct pool memory;
    uint32_t pes, class_count, entry_count;
    const char **classes;
    struct sts_entry *entries;
    const char *host, *command;
    uint64_t start_unix_ns; /* 0 if unknown */
    bool is_own;            /* lapse wrote it */
};

void read_sts(struct sts *sts, struct scanner *scanner);

struct entry_figures {
    uint64_t total_us, calls, max_us; /* the last is 0 if unknown */
};

struct phase_figures {
    uint32_t phase, entry;
    struct entry_figures figures;
};

struct mark_time {
    uint64_t number, at_ns;
};

/* Starts zeroed, and may be read into again. */
struct pe_summary {
    struct bin_shape shape;
    struct bin_row busy, idle; /* in percent of one of the file's bins */
    bool has_idle_line;
    struct buffer entries; /* struct entry_figures, for each of the .sts */
    struct buffer phases;  /* struct phase_figures, for those that ran */
    struct buffer marks;   /* struct mark_time, by number and then by time */
};

void read_sum(struct pe_summary *summary, struct scanner *scanner, const struct sts *sts, uint32_t pe);

/* A .sumd, which is read one entry at a time. */
struct pe_detail {
    struct bin_shape shape;
    uint32_t entries_left;
    struct scanner time_line, call_line;
    struct run_reader time_runs, call_runs;
    struct bin_row times_us, calls;
};

void detail_begin(struct pe_detail *detail, struct scanner *scanner, const struct sts *sts, uint32_t pe);

/* Fills the rows with the next entry's bins, or returns false. */
bool detail_next(struct pe_detail *detail);

#endif
