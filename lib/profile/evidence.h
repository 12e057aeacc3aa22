/* Whether a site's shift between the sides stands out from noise and from the drift of the machine.
 *
 * The costliest sites are witnesses of the machine's speed in each run. Shifts are of logarithms. */
#ifndef LAPSE_PROFILE_EVIDENCE_H
#define LAPSE_PROFILE_EVIDENCE_H

#include "profile/comparison.h"
#include "profile/contrast.h"

#define MOST_WITNESSES MOST_COVARIATES
#define MOST_FREEDOM 200 /* more would narrow an interval by under 2% */

struct witness {
    const struct change *change;
    double *log_paces; /* for each run */
    bool dismissed;    /* because it changed itself */
};

/* Set `comparison` and `chances`, and zero the rest. */
struct court {
    struct comparison *comparison;
    double chances[2];                  /* of a false alarm that a minor and a major site may each have */
    double bounds[2][MOST_FREEDOM + 1]; /* Student's for those, once they are needed */
    struct witness witnesses[MOST_WITNESSES];
    struct contrast_point *points;
    double *scratch;
};

struct estimate {
    double centres[SIDES];
    double shift, margin; /* the true shift lies within the margin of this one */
    double deviation;     /* from run to run, on the noisier side */
};

/* Chooses the witnesses, and sets the comparison's `witnesses` and `widespread`. Returns 0 or -ENOMEM. */
int court_open(struct court *court);
void court_close(struct court *court);

/* These need LEAST_RUNS on each side. The second takes out what the witnesses explain. */
struct estimate estimate_alone(struct court *court, const struct change *change);
struct estimate estimate_with_witnesses(struct court *court, const struct change *change);

/* In margins: above 1 or below -1, it stands out. */
static inline double estimate_strength(struct estimate estimate)
{
    return estimate.shift / estimate.margin;
}

#endif
