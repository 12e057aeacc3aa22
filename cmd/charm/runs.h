/* Lines of bins, in which equal neighbours are VALUE+LENGTH. Reading one costs no more for its runs being long. */
#ifndef LAPSE_CMD_CHARM_RUNS_H
#define LAPSE_CMD_CHARM_RUNS_H

#include "charm/scanner.h"

#define MOST_KEPT_BINS 1024

/* The bins of a file. Each `merged` of them are kept as one. */
struct bin_shape {
    uint64_t count, width_ns, merged;
};

struct bin_row {
    uint64_t values[MOST_KEPT_BINS];
    size_t first, end; /* all outside these are 0 */
    uint64_t total;
};

/* Set `scanner` and `most`, and zero the rest. A run may carry on into the next row. */
struct run_reader {
    struct scanner *scanner;
    uint64_t most, value, left;
};

uint64_t take_bin_count(struct scanner *scanner);

/* Reads the width of the bins, in seconds. */
struct bin_shape take_bin_shape(struct scanner *scanner, uint64_t count);

/* Replaces `row`, which starts zeroed. */
void runs_take_row(struct run_reader *reader, const struct bin_shape *shape, struct bin_row *row);

void runs_end_line(struct run_reader *reader);

static inline uint64_t shape_length_ns(const struct bin_shape *shape)
{
    return shape->count * shape->width_ns;
}

#endif
