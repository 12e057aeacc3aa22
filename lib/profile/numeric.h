/* The real functions that statistics need, to about 12 digits, since liblapse does not link the maths library. */
#ifndef LAPSE_PROFILE_NUMERIC_H
#define LAPSE_PROFILE_NUMERIC_H

#include "os/compiler.h"

/* Of a positive, finite number. */
double real_log(double value);

/* A power beyond 700 either way counts as 700. */
double real_exp(double power);

/* 0 for anything that is not positive. */
double real_root(double square);

static inline double real_size(double value)
{
    return value < 0 ? -value : value;
}

/* The chance that Student's t with these degrees of freedom is further from zero than `t`, either way. */
double student_tails(double t, double freedom);

/* The `t` whose tails have that chance, which is above 0 and below 1. */
double student_bound(double chance, double freedom);

/* The lower median of at least one value. It reorders them, in linear time on average. */
double median_of(double *values, size_t count);

#endif
