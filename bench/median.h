/* The order statistics that the benchmarks report. */
#ifndef LAPSE_BENCH_MEDIAN_H
#define LAPSE_BENCH_MEDIAN_H

#include <stdlib.h>

static inline int rising(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

/* Leaves the values sorted. */
static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, rising);
    return values[count / 2];
}

#endif
