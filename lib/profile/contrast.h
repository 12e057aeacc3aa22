/* How far apart two groups of values lie, and how surely: Welch's test or the paired one, with two additions.
 *
 * What covariates explain within the groups is taken out of both the difference and its error. And where there are
 * enough values, those far from the rest count less (Huber's weights), so that one preempted run decides nothing. */
#ifndef LAPSE_PROFILE_CONTRAST_H
#define LAPSE_PROFILE_CONTRAST_H

#include "os/compiler.h"

#define MOST_COVARIATES 8
#define LEAST_FOR_WEIGHTS 8 /* values in a group */

struct contrast_point {
    double value, covariates[MOST_COVARIATES];
    double weight, residual; /* contrast_fit() sets these */
};

/* Each group has two points or more, and together they have at least three more than there are covariates;
 * pairs must be at least two more. The fit changes the points. */
struct contrast_data {
    struct contrast_point *points[2];
    size_t counts[2], covariates;
    bool paired;       /* each point belongs with the one at its place in the other group */
    double resolution; /* above 0: values that are this close are never outliers */
    double *scratch;   /* room for the larger group */
};

struct contrast {
    double centres[2]; /* of the values themselves */
    double shift;      /* the second centre less the first, less `explained` */
    double explained;  /* by the covariates */
    double variance, freedom;
    double spreads[2]; /* the variance of one value, without what the covariates explain */
};

struct contrast contrast_fit(const struct contrast_data *data);

#endif
