#include "charm/runs.h"

#include <string.h>

#include "os/clock.h"

#define MOST_FILE_BINS 1000000000
#define LONGEST_RUN_S 3.2e8 /* ten years */

uint64_t take_bin_count(struct scanner *scanner)
{
    return scanner_number(scanner, "the number of bins", MOST_FILE_BINS);
}

struct bin_shape take_bin_shape(struct scanner *scanner, uint64_t count)
{
    double seconds = scanner_decimal(scanner, "the width of a bin", LONGEST_RUN_S / (double)GREATER(count, 1));
    struct bin_shape shape = {.count = count, .width_ns = (uint64_t)(seconds * NS_PER_S * 2 + 1) / 2, .merged = 1};

    if (shape.width_ns == 0)
        scanner_fail(scanner, "the width of a bin is less than a nanosecond");
    while (count > shape.merged * MOST_KEPT_BINS)
        shape.merged *= 2;
    return shape;
}

static void take_run(struct run_reader *reader)
{
    struct scanner *scanner = reader->scanner;

    if (scanner_sees(scanner, "\n"))
        scanner_fail(scanner, "the line has fewer bins than the first line says");
    reader->value = scanner_number(scanner, "the value of a bin", reader->most);
    reader->left = scanner_accept(scanner, "+") ? scanner_number(scanner, "the length of a run", LARGEST_NUMBER) : 1;
    if (reader->left == 0)
        scanner_fail(scanner, "a run has no bins");
}

static void add_run(struct bin_row *row, const struct bin_shape *shape, uint64_t value, uint64_t from, uint64_t to)
{
    row->first = row->total ? row->first : from / shape->merged;
    row->end = (to - 1) / shape->merged + 1;
    row->total += value * (to - from);
    for (size_t kept = from / shape->merged; kept < row->end; kept++)
        row->values[kept] += value * (LESSER(to, (kept + 1) * shape->merged) - GREATER(from, kept * shape->merged));
}

void runs_take_row(struct run_reader *reader, const struct bin_shape *shape, struct bin_row *row)
{
    memset(row->values + row->first, 0, (row->end - row->first) * sizeof *row->values);
    row->first = row->end = row->total = 0;
    for (uint64_t bin = 0; bin < shape->count && scanner_ok(reader->scanner);) {
        if (reader->left == 0)
            take_run(reader);

        uint64_t length = LESSER(reader->left, shape->count - bin);

        if (row->total + (uint128)reader->value * length > LARGEST_NUMBER)
            scanner_fail(reader->scanner, "the bins add up to more than any run could hold");
        else if (reader->value > 0 && length > 0)
            add_run(row, shape, reader->value, bin, bin + length);
        reader->left -= length;
        bin += length;
    }
}

void runs_end_line(struct run_reader *reader)
{
    if (reader->left > 0 || !scanner_at_line_end(reader->scanner))
        scanner_fail(reader->scanner, "the line has more bins than the first line says");
    scanner_end_line(reader->scanner);
}
