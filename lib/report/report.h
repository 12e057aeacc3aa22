/* A profile as text or JSON. The output is the same in every locale. */
#ifndef LAPSE_REPORT_REPORT_H
#define LAPSE_REPORT_REPORT_H

#include <stdio.h>

#include "profile/rows.h"
#include "profile/utilisation.h"

struct report_options {
    struct selection selection;
    bool by_thread, by_rank, by_phase;
    bool timeline; /* utilisation over time, in place of the tables of spans */
    struct grid_choice grid;
    bool misses; /* explain them, in place of the tables of spans */
    bool json;
    bool brief; /* JSON without rows for spans, sites, processes and threads */
    bool wide;  /* every column, every label, and names in full */
    bool colour;
    unsigned width; /* of the terminal; 0 for no limit */
};

/* Sets the colour and the width to suit where the report is going. */
void report_suit(struct report_options *options, FILE *stream);

/* Writes and flushes the report. Returns 0 or -errno. */
int report_write(FILE *stream, const struct profile *profile, const struct report_options *options);

/* Appends a sentence on what is wrong with an image that is not sound, and what to do about it. */
void report_describe_health(struct buffer *out, const struct profile_image *image);

const char *kind_word(lapse_kind kind);

#endif
